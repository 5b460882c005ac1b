// The dungeon editor.
import { linkTo, recall, remember } from "../address.js";
import { button, checkbox, choice, counted, fill, h, quiet, row, section, select } from "../dom.js";
import { Board } from "../grid/board.js";
import { LevelDocument } from "../grid/document.js";
import { palette, sizeControls } from "../grid/editor.js";
import { drawPin, Review } from "../grid/review.js";
import { bind } from "../keys.js";
import { call, connection, Newest, showFailure } from "../server.js";
import { whatIf } from "../whatif.js";
import { describeFrame, drawFrame, drawIcon, drawMap, drawRooms, rowsOf } from "./draw.js";
import { evolutionPanel } from "./evolution.js";
import { Live } from "./live.js";
import { Personas } from "./personas.js";

const TILES_IN_VIEW = 30; // The game's own window.
const cellOf = ({ at: [x, , y] }) => [Math.floor(x), Math.floor(y)];

export async function show(root, name, signal) {
  const document = await LevelDocument.open("dungeon.open", name, signal);
  new Editor(root, document, document.opened, signal).refresh();
}

class Editor {
  constructor(root, document, rules, signal) {
    this.document = document;
    this.rules = rules;
    this.drawing = new Newest(signal);
    this.trying = new Newest(signal);
    this.rows = rowsOf(document.text);
    this.board = new Board(this, signal);
    this.eraser = rules.tiles.find(({ name }) => name === "floor");
    const drawTile = (context, tile) => [this.eraser, tile].forEach((layer) => drawIcon(context, layer));
    this.palette = palette(rules.tiles, 0, drawTile, () => this.board.tools.pickOneThatDraws(), signal);
    this.size = sizeControls((change) => this.change("resize", { change }));
    this.review = new Review(this.board, signal, { showsFacts: false });
    this.personas = new Personas(this, signal);
    this.live = new Live(this, signal);
    this.mode = choice([["edit", "Edit"], ["play", "Play"]], "edit", (mode) => (mode === "play" ? this.live.play() : this.live.stop()));
    this.showRooms = checkbox("Rooms", !recall("plain"), (shown) => {
      remember({ plain: shown ? null : 1 });
      this.board.redraw();
    });
    this.status = h("p", { id: "dungeon-status", role: "status" });
    const what = select(["ghost", "coin", "heart"].map((name) => [name, `A ${name}`]));
    what.setAttribute("aria-label", "Thing to place");
    const in3d = h("a.good", { href: linkTo({ open: document.name, as: "world" }) }, "See the saved file in 3D");
    this.suggestions = h("div.list", { id: "what-if" });
    fill(root,
      h("aside", {}, section(null, this.mode, this.showRooms, this.status, rules.version && in3d), this.board.tools.element, this.palette.element, this.size.element),
      h("div.middle", {}, this.board.element, this.personas.dock),
      h("aside.right", {}, section("Review", this.review.element), this.personas.elements, this.live.element,
        section("Where would it help the pattern?", row(what, button("Try everywhere", () => this.#tryEverywhere(what.value))), this.suggestions),
        evolutionPanel(this, signal)));
    bind(signal, ["P"], "Flip between edit and play", () => void (this.live.frame ? this.live.stop() : this.live.play()));
    this.personas.goal.addEventListener("input", () => this.#forgetWhatIf());
    document.addEventListener("change", () => this.refresh());
    connection.addEventListener("restored", () => this.refresh(), { signal });
  }

  get text() {
    return this.document.text;
  }

  get level() {
    return { game: this.rules.game.name, text: this.text };
  }

  get brush() {
    return this.palette.brush;
  }

  get isPlaying() {
    return this.live.isBusy;
  }

  contents() {
    return this.rows;
  }

  hover() {
    this.board.redraw();
  }

  #showText(text) {
    this.rows = rowsOf(text);
    this.rooms = null;
    this.size.show((this.board.size = [this.rows[0].length, this.rows.length]));
    this.personas.clear();
    this.review.clear();
    this.#forgetWhatIf();
    if (this.live.frame && this.live.text !== text) this.live.stop();
  }

  async refresh() {
    this.#showText(this.text);
    const found = await this.drawing.call("dungeon.rooms", { text: this.text }).catch(showFailure(this.status));
    this.flaw = found.flaw;
    this.rooms = found.flaw ? null : found;
    const count = (kind) => counted(found.rooms.filter((room) => room.kind === kind).length, kind);
    fill(this.status, found.flaw ? "Not playable yet" : `${count("room")}, ${count("corridor")}`).className = found.flaw ? "bad" : "quiet";
    this.board.redraw();
    if (found.flaw) return this.review.showFlaw(found.flaw);
    await this.personas.restart().finally(() => this.rooms === found && this.review.ask("dungeon.review", { text: this.text }));
  }

  async change(action, params, done = true) {
    if (!done) return this.#showText(await this.drawing.call(`dungeon.${action}`, { ...params, text: this.text }));
    this.drawing.cancel();
    await this.document.edit((text) => call(`dungeon.${action}`, { ...params, text })).catch((error) => {
      this.refresh();
      throw error;
    });
  }

  showLive() {
    const { frame } = this.live;
    this.board.follow = frame && { cells: TILES_IN_VIEW, centre: [0, 1].map((axis) => (frame.player[axis] + frame.player[2] / 2) / this.rules.tile_pixels) };
    this.board.canvas.dataset.tick = frame?.tick ?? "";
    this.mode.show(frame ? "play" : "edit");
    if (frame) this.personas.player.pause();
    this.board.redraw();
  }

  #forgetWhatIf() {
    this.trying.cancel();
    this.tried = null;
    fill(this.suggestions);
    this.board.redraw();
  }

  async #tryEverywhere(what) {
    if (!this.personas.pattern) throw new Error("Type the feeling that you want first, such as “arousal rises for 5s”.");
    this.#forgetWhatIf();
    fill(this.suggestions, quiet("Trying each place…"));
    const result = await this.trying.call("dungeon.what_if", { text: this.text, what, goal: this.personas.pattern }).catch(showFailure(this.suggestions));
    const put = (edit) => button("Put it there", () => this.change("paint", { brush: what, cells: [cellOf(edit)] }));
    this.tried = { ...result, ...whatIf(result, (edit) => `at ${cellOf(edit).join(", ")}`, put) };
    fill(this.suggestions, quiet("Change in the share of players expected to match, over chance:"), this.tried.parts);
    this.board.redraw();
  }

  #drawWhatIf(context) {
    const { sites, side, colourOf } = this.tried;
    sites.forEach(([x, y], site) => {
      const [red, green, blue, alpha] = colourOf(site);
      context.fillStyle = `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
      context.fillRect(x - side / 2, y - side / 2, side, side);
    });
  }

  draw(context, scale) {
    const playing = this.live.frame, frame = playing ?? this.personas.frame, { tiles, tile_pixels: tilePixels } = this.rules;
    drawMap(context, tiles, this.rows, {
      moving: !!frame,
      underThings: () => {
        if (playing) return;
        if (this.tried) return this.#drawWhatIf(context);
        if (this.rooms && this.showRooms.input.checked) drawRooms(context, this.rooms, this.rows[0].length);
        this.personas.drawRoute(context);
      },
    });
    if (frame) drawFrame(context, tiles, frame, tilePixels);
    if (!playing && this.tried) this.tried.best.forEach((edit, index) => drawPin(context, scale, cellOf(edit), index + 1, "#5fd4bf"));
    if (!playing) this.review.draw(context, scale);
    const [x, y] = this.board.hovered ?? [], room = this.rooms?.numbers[y * this.rows[0].length + x];
    this.board.readout.textContent = frame ? describeFrame(frame) : this.board.hovered ? `${x}, ${y}${room ? ` · room ${room}` : ""}` : "";
  }
}
