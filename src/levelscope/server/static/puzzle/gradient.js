// The change in the solution for each cell that the brush could be put in. It is off until asked for.
import { recall, remember } from "../address.js";
import { checkbox, field, h, numberInput, quiet, section, select, swatch } from "../dom.js";
import { bind } from "../keys.js";
import { Newest, showFailure } from "../server.js";
import { drawLine, drawScene } from "./draw.js";

// Longer and shorter differ in sign and in lightness too, so they can be told apart without colour.
const LOOKS = { longer: ["#0b7a4b", "#fff"], shorter: ["#ffb3a7", "#8f1408"], unsolvable: ["#1d233099", "#fff"], limit: ["#ffd166", "#1d2330"] };

/** The cells that hold more than plain ground or background. */
function cellsWithThings({ looks }, { layers, pieces }) {
  const shaped = new Set(looks.filter(({ shape, layer }) => shape !== "fill" || layer).map(({ name }) => name));
  const inLayers = layers.flatMap((rows) => rows.flatMap((names, y) => names.flatMap((name, x) => (shaped.has(name) ? [[x, y]] : []))));
  return new Set([...inLayers, ...pieces.flatMap(({ cells }) => cells)].map(String));
}

export class Gradient {
  #scores = new Map();
  #preview = null;

  /** `editor` gives the level, its brush and its solution, and is redrawn. `setting` is ask, on or off. */
  constructor(editor, setting, signal) {
    this.editor = editor;
    this.job = new Newest(signal);
    this.previews = new Newest(signal);
    this.toggle = checkbox("Show them (G)", setting === "on" || (setting === "ask" && !!recall("gradients")), () => this.#toggled());
    this.toggle.input.disabled = setting !== "ask";
    const oninput = () => {
      remember({ threshold: this.threshold.value });
      editor.board.redraw();
    };
    this.threshold = numberInput(recall("threshold") ?? 1, 1, 999, { oninput });
    this.deadEnds = checkbox("Mark unsolvable edits", true, editor.board.redraw);
    this.measure = select([["length", "Solution length"], ["density", "Solution density"], ["difficulty", "Difficulty"]], "length", () => this.restart());
    this.status = h("p.quiet", { id: "gradient-status" });
    const key = [["longer", "more"], ["shorter", "less"], ["unsolvable", "× unsolvable"], ["limit", "? at the limit"]];
    this.details = h("div.list", {}, field("Change in", this.measure), field("Of at least", this.threshold), this.deadEnds,
      h("div.row.wrap.quiet", {}, key.map(([look, words]) => h("span", {}, swatch(LOOKS[look][0]), words))), this.status);
    this.element = section("Gradients", this.toggle, setting !== "ask" && quiet(`Locked ${setting}.`), this.details);
    if (setting === "ask") bind(signal, ["G"], "Show or hide gradients", () => this.toggle.input.click());
  }

  #toggled() {
    remember({ gradients: this.toggle.input.checked ? 1 : null });
    this.editor.log("gradients", { shown: this.toggle.input.checked });
    this.restart();
  }

  /** Forget every number at once, before anything else is drawn. */
  clear() {
    this.job.cancel();
    this.#scores = new Map();
    this.hover(null);
    this.status.textContent = "";
    this.details.hidden = !this.toggle.input.checked;
  }

  async restart() {
    const { level, brush, solution, board } = this.editor;
    this.clear();
    if (this.details.hidden || !solution) return;
    if (!brush.editable && !brush.relocates) {
      const editable = this.editor.game.brushes.filter((each) => each.editable || each.relocates).map(({ name }) => name);
      return void (this.status.textContent = `Gradients are for ${editable.join(", ")}.`);
    }
    this.status.textContent = "Trying each cell…";
    this.base = this.measure.value === "difficulty" ? await this.job.call("puzzle.rating", level).catch(showFailure(this.status)) : solution[this.measure.value];
    await this.job.call("puzzle.gradient", { ...level, brush: brush.name, measure: this.measure.value }, (edits) => {
      for (const [, x, y, score] of edits) this.#scores.set(`${x},${y}`, score);
      board.redraw();
    }).catch(showFailure(this.status));
    this.status.textContent = brush.relocates ? `Tried moving the nearest ${brush.name} to every cell. A click on a mark moves it there.` : `Tried ${brush.name} in every cell.`;
    this.hover(board.hovered);
  }

  /** The look and label for a score, or nothing if it is too small to show. */
  #mark(score) {
    const { solution } = this.editor;
    if (!solution || score === undefined || score === "same" || score === "illegal") return null;
    if (score === "limit") return ["limit", "?"];
    if (score === "unsolvable") return solution.status === "solved" && this.deadEnds.input.checked ? ["unsolvable", "×"] : null;
    if (solution.status !== "solved") return ["longer", `${score}`];
    const change = score - this.base;
    if (Math.abs(change) < Math.max(+this.threshold.value, 1)) return null;
    return change > 0 ? ["longer", `+${change}`] : ["shorter", `−${-change}`];
  }

  hasMarkAt(cell) {
    return !!this.#mark(this.#scores.get(`${cell}`));
  }

  /** The marks on show, as cells and their labels. */
  get marks() {
    return [...this.#scores].map(([cell, score]) => [cell, this.#mark(score)]).filter(([, mark]) => mark);
  }

  async hover(cell) {
    const { level, brush, board } = this.editor, score = this.#scores.get(`${cell}`);
    this.previews.cancel();
    this.#preview = null;
    board.redraw();
    board.readout.textContent = cell ? `${cell.join(", ")}` : "";
    if (!this.#mark(score)) return;
    const answer = typeof score === "number" && (await this.previews.call("puzzle.solution", { ...level, edit: [brush.name, ...cell] }));
    board.readout.textContent = `With ${brush.relocates ? `the nearest ${brush.name} moved to` : `${brush.name} at`} ${cell.join(", ")}: ${answer ? `${answer.length} moves, ${answer.notation}` : score}`;
    if (answer) this.#preview = answer;
    board.redraw();
  }

  draw(context) {
    const { marks } = this, things = marks.length && cellsWithThings(this.editor.game, this.editor.scene);
    this.editor.board.canvas.dataset.marks = marks.map(([cell, [, label]]) => `${cell}:${label}`).join(" ");
    if (this.#preview) this.#drawPreview(context);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", globalAlpha: this.#preview ? 0.3 : 1 });
    for (const [cell, [look, label]] of marks) {
      const [x, y] = cell.split(",").map(Number), inset = look === "unsolvable" ? 0.3 : 0.12;
      context.save();
      context.translate(x, y);
      if (things.has(cell)) context.transform(0.55, 0, 0, 0.55, 0.48, -0.03); // Into a corner, so that the thing shows.
      context.fillStyle = LOOKS[look][0];
      context.beginPath();
      context.roundRect(inset, inset, 1 - 2 * inset, 1 - 2 * inset, 0.16);
      context.fill();
      context.translate(0.5, 0.52);
      context.scale(0.01, 0.01); // Browsers round tiny font sizes.
      Object.assign(context, { font: "700 38px system-ui", fillStyle: LOOKS[look][1] });
      context.fillText(label, 0, 0, 68);
      context.restore();
    }
    context.globalAlpha = 1;
  }

  #drawPreview(context) {
    const { scene, heads } = this.#preview, { brushes } = this.editor.game;
    drawScene(context, this.editor.game, scene);
    for (const piece of Object.keys(heads[0] ?? {})) {
      const route = heads.map((at) => at[piece]).filter(Boolean);
      drawLine(context, route, "#fff", 0.22);
      drawLine(context, route, brushes.find(({ name }) => name === piece)?.colour ?? "#3e7bfa", 0.12);
    }
  }
}
