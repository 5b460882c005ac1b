// Playing the level by hand, and watching its solution. The rules stay on the server: this only keeps the moves.
import { button, counted, fill, h, press, quiet, row, section } from "../dom.js";
import { bind } from "../keys.js";
import { call } from "../server.js";

const ARROWS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const MILLISECONDS_A_MOVE = 220;

export class Play {
  scene = null; // While playing.
  #moves = [];
  #turn = Promise.resolve();
  #epoch = 0;

  constructor(editor, signal) {
    Object.assign(this, { editor, signal });
    this.status = h("p", { id: "play-status" });
    this.controls = h("div.list");
    this.element = section("Play", this.status, this.controls,
      row(button("Undo move", () => this.undo()), button("Reset", () => this.reset()), button("Watch", () => this.watch())));
    bind(signal, Object.keys(ARROWS), "Move", (index) => void this.move(Object.values(ARROWS)[index]), "← ↑ → ↓");
    bind(signal, ["Tab"], "Switch snake, while playing", () => !!this.scene && (this.#nextPiece(), true));
    bind(signal, ["X"], "Press the action key, in a game that has one", () => void this.move("action"));
    bind(signal, ["Z"], "Undo a move", () => void this.undo());
    bind(signal, ["R"], "Reset the play", () => void this.reset());
    bind(signal, ["N"], "Watch the solution", () => void this.watch());
    signal.addEventListener("abort", () => this.#epoch++);
  }

  get #pieces() {
    const named = [...new Set(this.editor.moves.map(([, piece]) => piece))];
    return named.filter((piece) => !piece || !this.scene || this.scene.pieces.some(({ brush }) => brush === piece));
  }

  #nextPiece() {
    const pieces = this.#pieces;
    this.piece = pieces[(pieces.indexOf(this.piece) + 1) % pieces.length];
    this.#show();
  }

  /** `change` gets the moves so far. Calls wait their turn, so quick keys are not lost. */
  #go(change) {
    const epoch = this.#epoch;
    const turn = this.#turn.then(async () => {
      if (epoch !== this.#epoch || this.editor.flaw) return;
      const moves = change(this.#moves);
      const { scene, made, won } = await call("puzzle.play", { ...this.editor.level, moves }, { signal: this.signal });
      if (epoch !== this.#epoch) return;
      Object.assign(this, { scene, won, refused: made < moves.length && !won });
      this.#moves = moves.slice(0, made);
      this.editor.showMode();
      this.#show();
    });
    this.#turn = turn.catch(() => {});
    return turn;
  }

  move(action) {
    if (!this.editor.moves.some(([known]) => known === action)) return;
    this.watching = null;
    this.editor.log("move", { move: action });
    const { piece = null } = this;
    return this.#go((moves) => [...moves, [action, piece]]);
  }

  undo() {
    this.watching = null;
    if (!this.scene) return;
    this.editor.log("undo move");
    return this.#go((moves) => moves.slice(0, -1));
  }

  reset() {
    this.editor.log("reset");
    return this.start();
  }

  start() {
    this.watching = null;
    return this.#go(() => []);
  }

  stop() {
    this.#epoch++;
    this.#moves = [];
    this.scene = this.watching = null;
    this.#show();
  }

  async watch() {
    const steps = this.editor.solution?.steps;
    if (!steps) return;
    this.editor.log("watch solution", { length: steps.length });
    const watching = (this.watching = {});
    for (let count = 0; count <= steps.length && this.watching === watching && !this.signal.aborted; count++) {
      this.piece = steps[count - 1]?.[1] ?? this.piece;
      await Promise.all([this.#go(() => steps.slice(0, count)), new Promise((later) => setTimeout(later, MILLISECONDS_A_MOVE))]);
    }
  }

  #show() {
    const pieces = this.#pieces, made = counted(this.#moves.length, "move"), best = this.editor.solution?.steps?.length;
    if (!pieces.includes(this.piece)) this.piece = pieces[0];
    const words = !this.scene ? "Press an arrow key to play."
      : this.won ? `Won in ${made}${best < this.#moves.length ? `; ${best} would do.` : "."}`
      : this.refused ? `${made}. That move is blocked, or loses.` : made;
    fill(this.status, words).className = this.won && this.scene ? "good" : this.scene ? "" : "quiet";
    const pickers = pieces.filter(Boolean).map((piece) => {
      const picker = button(piece, () => {
        this.piece = piece;
        this.#show();
      });
      press(picker, piece === this.piece);
      return picker;
    });
    const others = [...new Set(this.editor.moves.map(([action]) => action))].filter((action) => !Object.values(ARROWS).includes(action));
    fill(this.controls, pickers.length > 0 && [row(pickers), quiet("Tab switches.")],
      others.length > 0 && h("div.row.wrap", {}, others.map((action) => button(action, () => this.move(action)))));
    this.editor.board.redraw();
  }
}
