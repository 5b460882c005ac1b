// Playing the level by hand, and watching its solution. The rules stay on the server: this only keeps the moves.
import { button, clamp, counted, fill, h, press, quiet, row, section } from "../dom.js";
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
    this.watchButton = button("Watch", () => this.watch());
    const stepper = (name, label, by) => button(label, () => this.step(by), { "aria-label": name, title: name });
    this.element = section("Play", this.status, this.controls,
      row(button("Undo move", () => this.undo()), button("Reset", () => this.reset())),
      h("div.field", {}, h("span", {}, "Solution"), row(stepper("Back a step", "‹", -1), this.watchButton, stepper("On a step", "›", 1))));
    bind(signal, Object.keys(ARROWS), "Move", (index) => void this.move(Object.values(ARROWS)[index]), "← ↑ → ↓");
    bind(signal, ["Tab"], "Switch snake, while playing", () => !!this.scene && (this.#nextPiece(), true));
    bind(signal, ["X"], "Press the action key, in a game that has one", () => void this.move("action"));
    bind(signal, ["Z"], "Undo a move", () => void this.undo());
    bind(signal, ["R"], "Reset the play", () => void this.reset());
    bind(signal, ["N"], "Watch the solution, or pause it", () => void this.watch());
    bind(signal, [",", "."], "Step back or on through the solution", (index) => void this.step(2 * index - 1));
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

  /** The solution's moves, `by` further than `moves`. From a play that has left the solution, it begins again. */
  #along(steps, moves, by) {
    const count = moves.every((move, index) => `${move}` === `${steps[index]}`) ? clamp(moves.length + by, 0, steps.length) : 0;
    this.piece = steps[count - 1]?.[1] ?? this.piece;
    return steps.slice(0, count);
  }

  step(by) {
    const steps = this.editor.solution?.steps;
    if (!steps) return;
    this.watching = null;
    this.editor.log("step solution", { by });
    return this.#go((moves) => this.#along(steps, moves, by));
  }

  async watch() {
    const steps = this.editor.solution?.steps, watching = (this.watching = this.watching || !steps ? null : {});
    if (watching) this.editor.log("watch solution", { length: steps.length });
    for (let by = 0; watching && this.watching === watching && !this.signal.aborted; by = 1) {
      const next = (moves) => (!by && this.won ? [] : this.#along(steps, moves, by));
      await Promise.all([this.#go(next), new Promise((later) => setTimeout(later, MILLISECONDS_A_MOVE))]);
      if (this.watching === watching && this.#moves.length === steps.length) this.watching = null;
    }
    this.#show();
  }

  #show() {
    const pieces = this.#pieces, made = counted(this.#moves.length, "move"), best = this.editor.solution?.steps?.length;
    if (!pieces.includes(this.piece)) this.piece = pieces[0];
    const words = !this.scene ? "Press an arrow key to play."
      : this.won ? `Won in ${made}${best < this.#moves.length ? `; ${best} would do.` : "."}`
      : this.refused ? `${made}. That move is blocked, or loses.` : made;
    fill(this.status, words).className = this.won && this.scene ? "good" : this.scene ? "" : "quiet";
    this.watchButton.textContent = this.watching ? "Pause" : "Watch";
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
