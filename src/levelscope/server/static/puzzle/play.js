// Playing the level by hand, and watching its solution. The rules stay on the server: this only keeps the moves.
import { recall, remember } from "../address.js";
import { button, clamp, counted, fill, h, press, refill, row } from "../dom.js";
import { bind } from "../keys.js";
import { call } from "../server.js";
import { motionBetween } from "./motion.js";

const ARROWS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const MILLISECONDS_A_MOVE = 220;
const prefersStill = matchMedia("(prefers-reduced-motion)");
const wait = (milliseconds) => new Promise((later) => setTimeout(later, milliseconds));
const follows = (moves, steps) => moves.every((move, index) => `${move}` === `${steps[index]}`);

export class Play {
  scene = null; // While playing.
  #moves = [];
  #turn = Promise.resolve();
  #epoch = 0;
  #motion = null;
  #quoted = null; // A solution from the review, while that is shown in place of the shortest.
  #recalledStep = +recall("step") || 0;

  constructor(editor, signal) {
    this.editor = editor;
    this.signal = signal;
    this.status = h("p", { id: "play-status" });
    this.controls = h("div.row.wrap");
    this.watchButton = button("Watch", () => this.watch());
    const stepper = (name, label, by) => button(label, () => this.step(by), { "aria-label": name, title: name, className: "narrow" });
    this.slider = h("input", { type: "range", min: 0, value: 0, "aria-label": "Step of the solution" });
    this.slider.oninput = () => {
      this.wanted = +this.slider.value;
      this.#seek(() => this.wanted);
    };
    this.slider.onchange = () => editor.log("scrub solution", { to: this.wanted });
    this.count = h("span.quiet");
    this.solutionControls = [stepper("Back a step", "‹", -1), this.watchButton, stepper("On a step", "›", 1), this.slider];
    this.element = h("div.dock.play", { id: "play" },
      row(this.status, this.controls, button("Undo move", () => this.undo()), button("Reset", () => this.reset())),
      row(h("span.quiet", {}, "Solution"), this.solutionControls, this.count));
    bind(signal, Object.keys(ARROWS), "Move", (index) => void this.move(Object.values(ARROWS)[index]), "← ↑ → ↓");
    bind(signal, ["Tab"], "Switch snake, while playing", () => !!this.scene && (this.#nextPiece(), true));
    bind(signal, ["X"], "Press the action key, in a game that has one", () => void this.move("action"));
    bind(signal, ["Z"], "Undo a move", () => void this.undo());
    bind(signal, ["R"], "Reset the play", () => void this.reset());
    bind(signal, ["N"], "Watch the solution, or pause it", () => void this.watch());
    bind(signal, [",", "."], "Step back or on through the solution", (index) => void this.step(2 * index - 1));
    signal.addEventListener("abort", () => this.#epoch++);
  }

  get #steps() {
    return this.#quoted ?? this.editor.solution?.steps;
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
      this.#animate(scene, moves.slice(0, made));
      this.scene = scene;
      this.won = won;
      this.refused = made < moves.length && !won;
      this.#moves = moves.slice(0, made);
      this.editor.showMode();
      this.#show();
    });
    this.#turn = turn.catch(() => {});
    return turn;
  }

  /** One move is shown in motion, and one that is taken back runs backward. */
  #animate(scene, moves) {
    const { game } = this.editor, shown = this.scene ?? this.editor.scene, by = moves.length - this.#moves.length;
    if (!by) return;
    this.#motion = null;
    if (Math.abs(by) > 1 || prefersStill.matches) return;
    const motion = by > 0 ? motionBetween(game, shown, scene, moves.at(-1)) : motionBetween(game, scene, shown, this.#moves.at(-1));
    this.#motion = { ...motion, isBackward: by < 0, began: performance.now() };
  }

  /** The scene to draw now. While it is in motion, this asks for another frame. */
  sceneNow() {
    const { began, milliseconds, isBackward, sceneAt } = this.#motion ?? {}, time = performance.now() - began;
    if (!(time < milliseconds)) return this.scene;
    this.editor.board.redraw();
    return sceneAt(isBackward ? milliseconds - time : time);
  }

  /** The first solution is shown at the step that the URL names. */
  solutionChanged() {
    const step = this.#recalledStep;
    this.#show();
    if (!this.editor.solution?.steps) return;
    this.#recalledStep = 0;
    if (step > 0) this.#seek(() => step);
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
    this.scene = this.watching = this.#motion = this.#quoted = null;
    this.#show();
  }

  /** The solution's moves, `by` further than `moves`. From a play that has left the solution, it begins again. */
  #along(steps, moves, by) {
    return this.#first(steps, follows(moves, steps) ? moves.length + by : 0);
  }

  #first(steps, wanted) {
    const count = clamp(wanted, 0, steps.length);
    this.piece = steps[count - 1]?.[1] ?? this.piece;
    return steps.slice(0, count);
  }

  /** `countOf` is asked only when its turn comes, so a dragged slider does not lag. */
  #seek(countOf) {
    const steps = this.#steps;
    this.watching = null;
    return this.#go(() => this.#first(steps, countOf()));
  }

  step(by) {
    const steps = this.#steps;
    if (!steps) return;
    this.watching = null;
    this.editor.log("step solution", { by });
    return this.#go((moves) => this.#along(steps, moves, by));
  }

  watchFromStart(steps) {
    this.stop();
    this.#quoted = steps;
    return this.watch();
  }

  async watch() {
    const steps = this.#steps, watching = (this.watching = this.watching || !steps ? null : {});
    if (watching) this.editor.log("watch solution", { length: steps.length });
    for (let by = 0; watching && this.watching === watching && !this.signal.aborted; by = 1) {
      const next = (moves) => (!by && this.won ? [] : this.#along(steps, moves, by));
      await Promise.all([this.#go(next), wait(MILLISECONDS_A_MOVE)]);
      if (this.#motion) await wait(this.#motion.began + this.#motion.milliseconds - performance.now());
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
    this.#showSolution();
    this.#showControls(pieces.filter(Boolean));
    fill(this.editor.board.outcome, this.won && this.scene && h("b.good", {}, words));
    this.editor.board.redraw();
  }

  /** They are made again only when there are other pieces or actions. */
  #showControls(pieces) {
    const actions = [...new Set(this.editor.moves.map(([action]) => action))].filter((action) => !Object.values(ARROWS).includes(action));
    if (this.controlled !== `${pieces} ${actions}`) {
      const pick = (piece) => {
        this.piece = piece;
        this.#show();
      };
      this.controlled = `${pieces} ${actions}`;
      this.pickers = pieces.map((piece) => button(piece, () => pick(piece), { title: "Tab switches" }));
      refill(this.controls, this.pickers, actions.map((action) => button(action, () => this.move(action))));
    }
    this.pickers.forEach((picker, index) => press(picker, pieces[index] === this.piece));
  }

  #showSolution() {
    const steps = this.#steps, step = steps && follows(this.#moves, steps) ? this.#moves.length : 0;
    this.watchButton.textContent = this.watching ? "Pause" : "Watch";
    for (const control of this.solutionControls) control.disabled = !steps;
    this.slider.max = steps?.length ?? 0;
    if (!this.slider.matches(":active")) this.slider.value = step;
    this.count.textContent = steps ? `${step} / ${steps.length}` : "";
    if (!this.watching && !this.#recalledStep && !this.signal.aborted) remember({ step: (!this.#quoted && step) || null });
  }
}
