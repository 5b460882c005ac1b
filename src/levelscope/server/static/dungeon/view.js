// The dungeon editor.
import { linkTo, recall, remember } from "../address.js";
import { checkbox, choice, counted, fill, h, quiet, section } from "../dom.js";
import { Board } from "../grid/board.js";
import { LevelDocument } from "../grid/document.js";
import { palette, sizeControls, steadyPanel } from "../grid/editor.js";
import { Review } from "../grid/review.js";
import { bind } from "../keys.js";
import { call, connection, Newest, showFailure } from "../server.js";
import { describeFrame, drawFrame, drawIcon, drawMap, drawRooms, drawRoute, rowsOf } from "./draw.js";
import { evolutionPanel } from "./evolution.js";
import { Live } from "./live.js";
import { Personas } from "./personas.js";
import { Placing } from "./placing.js";

const TILES_IN_VIEW = 30; // The game's own window.

export async function show(root, name, signal) {
  const document = await LevelDocument.open("dungeon.open", name, signal);
  new Editor(root, document, document.opened, signal).refresh();
}

class Editor {
  constructor(root, document, rules, signal) {
    this.document = document;
    this.rules = rules;
    this.drawing = new Newest(signal);
    this.rows = rowsOf(document.text);
    this.board = new Board(this, signal);
    document.mayEdit = () => this.board.mayEdit();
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
    const in3d = h("a.good", { href: linkTo({ open: document.name, as: "world" }) }, "See the saved file in 3D");
    this.placing = new Placing(this, signal);
    fill(root,
      h("aside", {}, section(null, this.mode, this.showRooms, this.status, rules.version && in3d), this.board.tools.element, this.palette.element, this.size.element),
      h("div.middle", {}, this.board.element, this.personas.dock),
      steadyPanel(section("Review", this.review.element), this.personas.elements, this.live.element, this.placing.element, evolutionPanel(this, signal)));
    bind(signal, ["P"], "Flip between edit and play", () => void (this.live.frame ? this.live.stop() : this.live.play()));
    this.personas.goal.addEventListener("input", () => this.placing.clear());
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

  get pins() {
    return this.live.frame ? [] : [...this.review.pins, ...this.placing.pins];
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
    this.placing.clear();
    this.showEnding(null);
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
    if (!this.board.mayEdit()) return;
    if (!done) return this.#showText(await this.drawing.call(`dungeon.${action}`, { ...params, text: this.text }));
    this.drawing.cancel();
    await this.document.edit((text) => call(`dungeon.${action}`, { ...params, text })).catch((error) => {
      this.refresh();
      throw error;
    });
  }

  showLive() {
    const { frame } = this.live;
    this.board.follow = frame && { cells: TILES_IN_VIEW, centre: this.#middleOf(frame) };
    this.board.canvas.dataset.tick = frame?.tick ?? "";
    this.mode.show(frame ? "play" : "edit");
    if (frame) this.personas.player.pause();
    this.showEnding(null);
  }

  /** How the user's own play ended stays on the board, until something else is shown there. */
  showEnding(take) {
    const last = take?.text === this.text && take.frames.at(-1);
    this.ended = last ? take : null;
    fill(this.board.outcome, last && [h(last.outcome === "won" ? "b.good" : "b.bad", {}, take.wordsAt(this.rules.ticks_a_second)),
      quiet(`${describeFrame(last)}. Rate it on the right, or press P to play again.`)]);
    this.board.redraw();
  }

  #middleOf({ player: [x, y, side] }) {
    return [x, y].map((part) => (part + side / 2) / this.rules.tile_pixels);
  }

  draw(context, scale) {
    const playing = this.live.frame, frame = playing ?? this.ended?.frames.at(-1) ?? this.personas.frame, { tiles, tile_pixels: tilePixels } = this.rules;
    drawMap(context, tiles, playing ? this.live.take.rows : this.rows, {
      moving: !!frame,
      underThings: () => {
        if (playing) return;
        if (this.placing.tried) return this.placing.draw(context);
        if (this.rooms && this.showRooms.input.checked) drawRooms(context, this.rooms, this.rows[0].length);
        if (this.ended) drawRoute(context, this.ended.frames.flatMap((each) => this.#middleOf(each)), "#0b7a4b");
        else this.personas.drawRoute(context);
      },
    });
    if (frame) drawFrame(context, tiles, frame, tilePixels);
    if (!playing) this.review.draw(context, scale);
    const [x, y] = this.board.hovered ?? [], room = this.rooms?.numbers[y * this.rows[0].length + x];
    this.board.readout.textContent = frame ? describeFrame(frame) : this.board.hovered ? `${x}, ${y}${room ? ` · room ${room}` : ""}` : "";
  }
}
