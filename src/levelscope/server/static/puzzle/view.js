// The puzzle editor. It knows no game: brushes, moves and scenes all come from the game's own description.
import { linkTo } from "../address.js";
import { button, checkbox, choice, counted, field, fill, h, notes, readable, row, section, select } from "../dom.js";
import { Board } from "../grid/board.js";
import { LevelDocument } from "../grid/document.js";
import { palette, sizeControls } from "../grid/editor.js";
import { bind } from "../keys.js";
import { ask, askText, toast } from "../messages.js";
import { call, connection, Newest } from "../server.js";
import { drawScene, drawShape } from "./draw.js";
import { Gradient } from "./gradient.js";
import { Play } from "./play.js";

const FIRST_SECONDS = 2;

function contentsOf({ tiles, layers, pieces }) {
  const rows = tiles.map((names, y) => names.map((_, x) => `${layers.map((layer) => layer[y][x])}`));
  for (const { brush, cells } of pieces) for (const [x, y] of cells) if (rows[y]?.[x]) rows[y][x] += `+${brush}`;
  return rows;
}

export async function show(root, name, signal) {
  const document = await LevelDocument.open("puzzle.open", name, signal);
  await new Editor(root, document, document.opened, signal).refresh();
}

class Editor {
  moves = [];
  solution = null;

  constructor(root, document, opened, signal) {
    Object.assign(this, { document, game: opened.game, scene: opened.scene, signal, drawing: new Newest(signal), solving: new Newest(signal) });
    this.board = new Board({
      signal, draw: (context, scale) => this.#draw(context, scale),
      contents: () => contentsOf(this.scene),
      onStroke: (cells, stroke) => this.#paint(cells, stroke), onHover: (cell) => this.gradient.hover(this.play.scene ? null : cell),
    });
    this.hint = h("div.readout.top", { id: "hint" }, "Draw a snake in one stroke, from its head to its tail. A cell beside either end makes it longer.");
    this.board.element.append(this.hint);
    this.#makePalette();
    this.size = sizeControls((change) => this.#resize(change));
    this.gradient = new Gradient(this, opened.gradients, signal);
    this.play = new Play(this, signal);
    this.mode = choice([["edit", "Edit"], ["play", "Play"]], "edit", (mode) => this.#setPlaying(mode === "play"));
    this.verdict = h("p.verdict", { id: "verdict", role: "status" });
    this.detail = h("p.quiet");
    this.notes = h("div.list", { id: "notes" });
    this.logging = checkbox("Keep a local log of actions", opened.log, () => this.log("log on"));
    this.logging.input.disabled = opened.log;
    fill(root,
      h("aside", {}, section(null, this.mode, opened.levels > 1 && this.#levelPicker(opened.levels)), this.board.tools.element, this.palette.element),
      h("div.middle", {}, this.board.element),
      h("aside.right", {}, section(null, this.verdict, this.detail, this.notes), this.play.element, this.gradient.element, this.size.element,
        section("Share", row(button("Import…", () => this.#import()), this.game.name === "snakebird" && button("Anhinga string", () => this.#share())), this.logging)));
    bind(signal, ["P"], "Flip between edit and play", () => void this.#setPlaying(!this.play.scene));
    document.addEventListener("change", () => this.refresh());
    document.addEventListener("action", ({ detail }) => this.log(detail));
    connection.addEventListener("restored", () => this.refresh(), { signal });
    this.log("open");
  }

  get level() {
    return { game: this.game.name, text: this.document.text };
  }

  get brush() {
    return this.palette.brush;
  }

  log(action, details = {}) {
    if (this.logging.input.checked) call("puzzle.log", { name: this.document.name, action, details });
  }

  showMode() {
    this.mode.show(this.play.scene ? "play" : "edit");
  }

  /** A game's own file can change its brushes while it is open. */
  #makePalette() {
    const { looks, brushes } = this.game, old = this.palette;
    const drawIcon = (context, brush) => [looks[0], brushes[0], brush].forEach((layer) => drawShape(context, layer, [0, 0]));
    const showHint = () => (this.hint.hidden = this.brush.shape !== "snake");
    const chooseBrush = (brush) => {
      this.log("brush", { brush: brush.name });
      showHint();
      this.gradient.restart();
    };
    this.paletteKeys?.abort();
    this.paletteKeys = new AbortController();
    this.palette = palette(brushes, Math.min(1, brushes.length - 1), drawIcon, chooseBrush, AbortSignal.any([this.signal, this.paletteKeys.signal]));
    showHint();
    old?.element.replaceWith(this.palette.element);
  }

  #setPlaying(playing) {
    if (playing) return this.play.start();
    this.play.stop();
    this.showMode();
  }

  #levelPicker(count) {
    const [, file, number = 1] = this.document.name.match(/^(.*?)(?:#(\d+))?$/);
    const levels = Array.from({ length: count }, (_, index) => [index + 1, `${index + 1} of ${count}`]);
    return field("Level", select(levels, number, (chosen) => (location.hash = linkTo({ open: `${file}#${chosen}` }))));
  }

  /** Take down every number that an edit has made stale, and stop the work on them. */
  #outdate() {
    this.solution = null;
    this.solving.cancel();
    this.gradient.clear();
    this.#setPlaying(false);
    this.#say("Solving…", "", "quiet");
  }

  #say(verdict, detail, tone) {
    fill(this.verdict, verdict).className = `verdict ${tone}`;
    fill(this.detail, detail || "\u00a0");
    this.#showNotes([]);
  }

  /** After those from reading the file. */
  #showNotes(more) {
    fill(this.notes, notes([...this.document.opened.notes, ...more]));
  }

  #showPicture({ scene, flaw, moves, game }) {
    if (game && JSON.stringify(game) !== JSON.stringify(this.game)) {
      this.game = game;
      this.#makePalette();
    }
    Object.assign(this, { scene, flaw, moves });
    this.size.show((this.board.size = [scene.tiles[0].length, scene.tiles.length]));
    this.play.stop();
  }

  async refresh() {
    this.#outdate();
    this.drawing.cancel();
    this.#showPicture(this.painted?.text === this.level.text ? this.painted : await this.drawing.call("puzzle.picture", this.level));
    if (this.flaw) return this.#say("Not playable yet", this.flaw.reason, "bad");
    this.#solve();
  }

  /** A hard level shows its bounds after a first, short search. Gradients wait for the end, which they would only slow down. */
  async #solve() {
    let solution = await this.solving.call("puzzle.solution", { ...this.level, time_limit: FIRST_SECONDS });
    if (solution.stopped_by === "time") {
      this.#showVerdict(solution, "Still searching");
      solution = await this.solving.call("puzzle.solution", this.level);
    }
    if (solution.status === "refused") return this.#say("Cannot be solved here", solution.reason, "");
    this.#showVerdict(solution, "Stopped at the limit");
    this.log("solver", { status: solution.status, length: solution.length });
    this.gradient.restart();
  }

  #showVerdict(solution, limitWords) {
    const { status, length, density, pushes, states, lower_bound: least, upper_bound: most } = (this.solution = solution);
    const searched = `${counted(states, "state")} searched`;
    const facts = [pushes && `Pushes ${pushes}`, density && `Density ${readable(density)}`, searched];
    if (status === "solved") this.#say(`Solvable in ${length}`, facts.filter(Boolean).join(" · "), "good");
    else if (status === "unsolvable") this.#say("Unsolvable", `Proved: ${searched}`, "bad");
    else if (most) this.#say(`Solvable in ${least < most ? `${least} to ${most}` : most}`, `${limitWords}, ${searched}`, "good");
    else this.#say(`Unknown: at least ${least}`, `${limitWords}, ${searched}`, "");
    this.#showNotes(solution.notes);
  }

  async #edit(change) {
    this.#outdate();
    this.drawing.cancel();
    await this.document.edit(change).catch((error) => {
      this.refresh();
      throw error;
    });
  }

  async #paint(cells, { erase, done }) {
    if (this.play.scene) return done && toast("You are playing. Press P to edit.");
    const stroke = { game: this.game.name, brush: (erase ? this.game.brushes[0] : this.brush).name, cells };
    if (done) {
      this.log("paint", { brush: stroke.brush, cells });
      return this.#edit(async (text) => (this.painted = await call("puzzle.paint", { ...stroke, text })).text);
    }
    this.#outdate();
    this.#showPicture(await this.drawing.call("puzzle.paint", { ...stroke, text: this.document.text }));
  }

  #resize(change) {
    this.log("resize", { change });
    return this.#edit(async (text) => (await call("puzzle.resize", { game: this.game.name, text, change })).text);
  }

  async #import() {
    const pasted = h("textarea", { rows: 6, "aria-label": "Level to import", spellcheck: false });
    if (!(await ask(`Paste a level${this.game.name === "snakebird" ? ", or an Anhinga string or link" : ""}`, pasted, ["Import", "Cancel"]))) return;
    this.log("import");
    await this.#edit((text) => call("puzzle.imported", { game: this.game.name, text, pasted: pasted.value }));
  }

  async #share() {
    const text = await call("puzzle.anhinga", this.level);
    if (await askText("Anhinga string", "Copy", text)) await navigator.clipboard.writeText(text);
  }

  #draw(context, scale) {
    drawScene(context, this.game, this.play.scene ?? this.scene);
    const active = this.play.scene?.pieces.find(({ brush }) => brush === this.play.piece)?.cells[0];
    const outlined = this.play.scene ? active : this.flaw?.cell;
    Object.assign(context, { strokeStyle: this.play.scene ? "#1d2330" : "#e5484d", lineWidth: 3 / scale });
    if (outlined) context.strokeRect(...outlined, 1, 1);
    if (!this.play.scene) this.gradient.draw(context);
  }
}
