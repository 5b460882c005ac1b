// The puzzle editor. It knows no game: brushes, moves and scenes all come from the game's own description.
import { linkTo, recall, remember } from "../address.js";
import { button, checkbox, choice, counted, field, fill, h, notes, readable, refill, row, section, select } from "../dom.js";
import { Board } from "../grid/board.js";
import { LevelDocument } from "../grid/document.js";
import { palette, sizeControls, steadyPanel } from "../grid/editor.js";
import { Review } from "../grid/review.js";
import { bind } from "../keys.js";
import { ask, askText, toast } from "../messages.js";
import { call, connection, Newest, Stale } from "../server.js";
import { drawScene, drawShape } from "./draw.js";
import { Gradient } from "./gradient.js";
import { Mechanics } from "./mechanics.js";
import { Play } from "./play.js";
import { Proposing } from "./proposing.js";

const FIRST_SECONDS = 2;
const LEAST_REVIEW_SECONDS = 10; // For all its searches together.

function contentsOf({ tiles, layers, pieces }) {
  const rows = tiles.map((names, y) => names.map((_, x) => `${layers.map((layer) => layer[y][x])}`));
  for (const { brush, cells } of pieces) for (const [x, y] of cells) if (rows[y]?.[x]) rows[y][x] += `+${brush}`;
  return rows;
}

export async function show(root, name, signal) {
  const document = await LevelDocument.open("puzzle.open", name, signal);
  new Editor(root, document, document.opened, signal).refresh();
}

class Editor {
  moves = [];
  solution = null;
  #wantsProposals = recall("mode") === "propose";
  #previewed = null; // A candidate's scene, while the pointer is on its card.

  constructor(root, document, opened, signal) {
    this.document = document;
    this.game = opened.game;
    this.scene = opened.scene;
    this.signal = signal;
    this.drawing = new Newest(signal);
    this.solving = new Newest(signal);
    this.board = new Board(this, signal);
    this.hint = h("div.readout.top", { id: "hint" });
    this.board.element.append(this.hint);
    this.#makePalette();
    this.size = sizeControls((change) => this.change("resize", { change }));
    this.gradient = new Gradient(this, opened.gradients, signal);
    this.play = new Play(this, signal);
    this.proposing = new Proposing(this, signal);
    this.mechanics = new Mechanics((steps) => this.play.watchFromStart(steps));
    this.mode = choice([["edit", "Edit"], ["play", "Play"], ["propose", "Propose"]], "edit", (mode) => this.#setMode(mode));
    this.mode.classList.add("tight", "fitted");
    document.mayEdit = () => this.board.mayEdit();
    document.undoMove = () => this.isPlaying && (this.play.undo(), true);
    this.verdict = h("p.verdict", { id: "verdict", role: "status" });
    this.detail = h("p.quiet");
    const actionFor = ({ steps }) => (steps ? [() => this.play.watchFromStart(steps), "Watch this solution"] : []);
    this.review = new Review(this.board, signal, { showsFacts: true, actionFor });
    this.levelPicker = h("div.list.spaced");
    this.notes = h("div.list", { id: "notes" });
    this.logging = checkbox("Keep a local log of actions", opened.log, () => this.log("log on"));
    this.logging.input.disabled = opened.log;
    fill(root,
      h("aside", {}, section(null, this.mode, this.levelPicker), (this.drawingTools = h("div", {}, this.board.tools.element, this.palette.element)), this.proposing.form),
      h("div.middle", {}, this.board.element, this.play.element, this.proposing.dock),
      steadyPanel(section("Review", this.verdict, this.detail, this.review.element, this.notes), this.gradient.element, this.mechanics.elements, this.size.element,
        section("Share", row(button("Import…", () => this.#import()), Boolean(this.game.share_name) && button(this.game.share_name, () => this.#share())), this.logging)));
    bind(signal, ["P"], "Flip between edit and play", () => void this.#setPlaying(!this.play.scene));
    document.addEventListener("change", () => this.refresh());
    document.addEventListener("action", ({ detail }) => {
      this.log(detail);
      if (detail === "save" || detail === "reload") this.#showLevelPicker();
    });
    this.#showLevelPicker();
    this.showMode();
    connection.addEventListener("restored", () => this.refresh(), { signal });
    this.log("open");
  }

  get level() {
    return { game: this.game.name, text: this.document.text };
  }

  get brush() {
    return this.palette.brush;
  }

  get eraser() {
    return this.game.brushes[0];
  }

  get isPlaying() {
    return !!this.play.scene;
  }

  get #isProposing() {
    return this.#wantsProposals && !this.isPlaying;
  }

  get ownGesture() {
    return this.#isProposing && ((cell, unlocks) => (this.proposing.asPack ? null : this.proposing.locks.grab(cell, unlocks)));
  }

  get pins() {
    return this.#previewed ? [] : this.review.pins;
  }

  /** A gradient's mark for a piece stands for moving one there, which a stroke would not do. */
  hasScoreAt(cell) {
    return this.brush.relocates && this.gradient.hasMarkAt(cell);
  }

  contents() {
    return contentsOf(this.scene);
  }

  hover(cell) {
    this.gradient.hover(this.isPlaying || this.#isProposing ? null : cell);
  }

  log(action, details = {}) {
    if (this.logging.input.checked) call("puzzle.log", { name: this.document.name, action, details });
  }

  showMode() {
    this.mode.show(this.isPlaying ? "play" : this.#isProposing ? "propose" : "edit");
    for (const part of [this.proposing.form, this.proposing.dock]) part.hidden = !this.#isProposing;
    for (const part of [this.drawingTools, this.play.element]) part.hidden = this.#isProposing;
    this.#showHint();
    this.board.redraw();
  }

  #setMode(mode) {
    if (mode !== "play") this.#wantsProposals = mode === "propose";
    remember({ mode: this.#wantsProposals ? "propose" : null });
    if (this.#wantsProposals) this.proposing.refresh();
    this.board.selection.drop();
    this.#setPlaying(mode === "play");
  }

  preview(scene, words) {
    fill(this.hint, scene && `Candidate ${words}`);
    const { tiles } = (this.#previewed = scene) ?? this.scene;
    this.board.size = [tiles[0].length, tiles.length];
    this.board.redraw();
  }

  async keep(pasted) {
    this.log("keep");
    await this.#edit((text) => call("puzzle.imported", { game: this.game.name, text, pasted }));
    toast("It is in the editor now, and not yet saved. “Save as…” keeps your own level too, and Undo brings it back.");
  }

  /** A game's own file can change its brushes while it is open. */
  #makePalette() {
    const { looks, brushes } = this.game, old = this.palette;
    const drawIcon = (context, brush) => [looks[0], brushes[0], brush].forEach((layer) => drawShape(context, layer, [0, 0]));
    const chooseBrush = (brush) => {
      this.log("brush", { brush: brush.name });
      this.board.tools.pickOneThatDraws();
      if (this.#isProposing) this.#setMode("edit");
      this.#showHint();
      this.gradient.restart();
    };
    this.paletteKeys?.abort();
    this.paletteKeys = new AbortController();
    this.palette = palette(brushes, Math.min(1, brushes.length - 1), drawIcon, chooseBrush, AbortSignal.any([this.signal, this.paletteKeys.signal]));
    old?.element.replaceWith(this.palette.element);
  }

  #showHint() {
    const snakes = this.game.brushes.filter(({ shape }) => shape === "snake").map(({ name }) => name);
    const needsOne = snakes.length > 0 && !this.scene.pieces.some(({ brush }) => snakes.includes(brush));
    const how = "in one stroke, from its head to its tail. A cell beside either end makes it longer.";
    const words = snakes.includes(this.brush.name) ? `Draw a snake ${how}` : needsOne && `Pick the ${snakes[0]} brush, and draw a snake ${how}`;
    fill(this.hint, !this.isPlaying && !this.#isProposing && words);
  }

  #setPlaying(playing) {
    if (playing) return this.play.start();
    this.play.stop();
    this.showMode();
  }

  #showLevelPicker() {
    const [, file, number = 1] = this.document.name.match(/^(.*?)(?:#(\d+))?$/), count = this.document.opened.levels;
    this.levelPicker.hidden = count < 2;
    if (this.picked === `${file} ${number} ${count}`) return;
    this.picked = `${file} ${number} ${count}`;
    const levels = Array.from({ length: count }, (_, index) => [index + 1, `${index + 1} of ${count}`]);
    const picker = select(levels, number, (chosen) => (location.hash = linkTo({ open: `${file}#${chosen}` })));
    refill(this.levelPicker, field("Level", picker), h("a.good", { href: linkTo({ open: file }) }, "See the whole pack"));
  }

  /** Take down every number that an edit has made stale, and stop the work on them. */
  #outdate() {
    this.solution = null;
    this.solving.cancel();
    this.gradient.clear();
    this.review.clear();
    this.mechanics.clear();
    this.#setPlaying(false);
    this.#say("Solving…", "", "quiet");
  }

  #say(verdict, detail, tone) {
    fill(this.verdict, verdict).className = `verdict ${tone}`;
    fill(this.detail, detail || "\u00a0");
    this.#showNotes([]);
    if (tone !== "quiet" && this.solution?.status !== "solved") this.mechanics.hide();
  }

  /** After those from reading the file. */
  #showNotes(more) {
    fill(this.notes, notes([...this.document.opened.notes, ...more]));
  }

  #showPicture({ scene, flaw, moves, game }) {
    this.#previewed = null;
    if (game && JSON.stringify(game) !== JSON.stringify(this.game)) {
      this.game = game;
      this.#makePalette();
    }
    this.scene = scene;
    this.flaw = flaw;
    this.moves = moves;
    this.size.show((this.board.size = [scene.tiles[0].length, scene.tiles.length]));
    this.play.stop();
    this.#showHint();
  }

  async refresh() {
    this.#outdate();
    this.drawing.cancel();
    const drawn = this.painted?.text === this.level.text ? this.painted : this.drawing.call("puzzle.picture", this.level).catch(this.#failing("Cannot be read"));
    this.#showPicture(await drawn);
    if (this.#wantsProposals) this.proposing.refresh();
    if (!this.flaw) return this.#solve();
    this.#say("Not playable yet", "", "bad");
    this.review.showFlaw(this.flaw);
  }

  /** For a call's `catch`, so that the verdict never stays on "Solving…". */
  #failing(verdict) {
    return (error) => {
      if (!(error instanceof Stale)) this.#say(verdict, error.message, "bad");
      throw new Stale();
    };
  }

  /** A hard level shows its bounds after a first, short search. Gradients and the review would only slow it down, so they wait. */
  async #solve() {
    const search = (limit) => this.solving.call("puzzle.solution", { ...this.level, time_limit: limit }).catch(this.#failing("Cannot be solved here"));
    const began = performance.now();
    let solution = await search(FIRST_SECONDS);
    if (solution.stopped_by === "time") {
      this.#showVerdict(solution, "Still searching");
      solution = await search(null);
    }
    if (solution.status === "refused") return this.#say("Cannot be solved here", solution.reason, "");
    this.#showVerdict(solution, "Stopped at the limit");
    this.log("solver", { status: solution.status, length: solution.length });
    // The review solves it again, and must not give up where the verdict did not.
    const seconds = Math.max(LEAST_REVIEW_SECONDS, (4 * (performance.now() - began)) / 1000);
    await this.gradient.restart().finally(() => {
      if (this.solution === solution && solution.status === "solved") this.review.ask("puzzle.review", { ...this.level, name: this.document.name, time_limit: seconds }, (found) => this.mechanics.show(found));
    });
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
    this.play.solutionChanged();
    this.proposing.showForm();
  }

  async #edit(change) {
    this.#outdate();
    this.drawing.cancel();
    await this.document.edit(change).catch((error) => {
      this.refresh();
      throw error;
    });
  }

  async change(action, params, done = true) {
    if (!this.board.mayEdit()) return;
    const method = `puzzle.${action}`, edit = { ...params, game: this.game.name };
    if (!done) {
      this.#outdate();
      const picture = await this.drawing.call(method, { ...edit, text: this.document.text });
      this.#showPicture(picture);
      if (picture.losses?.length) fill(this.hint, picture.losses.join(" "));
      return;
    }
    this.log(action, { ...params, source: undefined });
    await this.#edit(async (text) => {
      const { losses = [] } = (this.painted = await call(method, { ...edit, text }));
      if (losses.length) toast(`${losses.join(" ")} Ctrl+Z takes it back.`, true);
      if (action === "resize") this.proposing.locks.shift(params.change.slice(2));
      return this.painted.text;
    });
  }

  async #import() {
    if (!this.board.mayEdit()) return;
    const pasted = h("textarea", { rows: 6, "aria-label": "Level to import", spellcheck: false });
    if (!(await ask(`Paste a level${this.game.share_name ? `, or its ${this.game.share_name} or link` : ""}`, pasted, ["Import", "Cancel"]))) return;
    this.log("import");
    await this.#edit((text) => call("puzzle.imported", { game: this.game.name, text, pasted: pasted.value }));
  }

  async #share() {
    const text = await call("puzzle.share_string", this.level);
    if (await askText(this.game.share_name, "Copy", text)) await navigator.clipboard.writeText(text);
  }

  draw(context, scale) {
    const scene = this.#previewed ?? this.play.sceneNow() ?? this.scene;
    drawScene(context, this.game, scene);
    if (this.#isProposing && !this.proposing.asPack) this.proposing.locks.draw(context, scale);
    if (this.#previewed) return;
    const outlined = this.isPlaying ? scene.pieces.find(({ brush }) => brush === this.play.piece)?.cells[0] : this.flaw?.cell;
    Object.assign(context, { strokeStyle: this.isPlaying ? "#1d2330" : "#e5484d", lineWidth: 3 / scale });
    if (outlined) context.strokeRect(...outlined, 1, 1);
    if (!this.isPlaying && !this.#isProposing) this.gradient.draw(context);
    this.review.draw(context, scale);
  }
}
