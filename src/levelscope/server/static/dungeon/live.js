// Playing the dungeon yourself, and then rating the replay as the study's players did.
import { button, field, fill, h, quiet, row, section } from "../dom.js";
import { bind, held, isTyping } from "../keys.js";
import { call } from "../server.js";

const DIRECTIONS = { ArrowUp: "U", ArrowDown: "D", ArrowLeft: "L", ArrowRight: "R" };
const MAX_TICKS_BEHIND = 4;
const PROMPTS = { arousal: "more excited, and ↓ while you felt calmer", pleasure: "more pleased, and ↓ while you felt less so" };

export class Live {
  frame = null; // While playing or rating.
  #frames = [];
  #keys = [];
  #state = "idle";

  constructor(editor, signal) {
    Object.assign(this, { editor, signal });
    this.name = h("input", { value: "player" });
    this.panel = h("div.list", { id: "live" });
    this.element = section("Play it yourself", this.panel);
    const send = (event, key) => this.#state === "playing" && !isTyping(event) && !event.repeat && key && this.#keys.push(key);
    addEventListener("keydown", (event) => send(event, event.code === "Space" ? "hit" : DIRECTIONS[event.code]?.concat("+")), { signal });
    addEventListener("keyup", (event) => send(event, DIRECTIONS[event.code]?.concat("-")), { signal });
    addEventListener("blur", () => this.#keys.push(...Object.values(DIRECTIONS).map((key) => `${key}-`)), { signal });
    bind(signal, [...Object.keys(DIRECTIONS), "Space"], "Walk and swing; ↑ ↓ rate the replay", () => !!this.frame, "← ↑ → ↓ Space");
    signal.addEventListener("abort", () => clearInterval(this.clock));
    this.#enter("idle");
  }

  /** Call `tick` at the game's rate, by the clock. After a stall it skips ahead in time, never in the game. */
  #everyTick(tick) {
    const period = 1000 / this.editor.rules.ticks_a_second;
    let due = performance.now() + period;
    const clock = (this.clock = setInterval(() => {
      due = Math.max(due, performance.now() - MAX_TICKS_BEHIND * period);
      for (; due <= performance.now() && this.clock === clock; due += period) tick();
    }, 5));
  }

  #showFrame(frame) {
    this.frame = frame;
    this.editor.showLive();
  }

  async play() {
    const epoch = (this.#frames = []);
    this.#enter("starting");
    epoch.push(await call("dungeon.start", { text: this.editor.text, name: this.editor.document.name }));
    if (this.#state !== "starting" || epoch !== this.#frames) return;
    Object.assign(this, { ratings: {}, saved: null });
    this.#keys = [];
    this.#enter("playing");
    this.#showFrame(epoch[0]);
    this.#everyTick(async () => {
      const frame = await call("dungeon.step", { keys: this.#keys.splice(0) }).catch((error) => {
        this.stop();
        throw error;
      });
      epoch[frame.tick] = frame;
      if (this.#state !== "playing" || epoch !== this.#frames) return;
      if (frame.outcome) this.stop();
      else this.#showFrame(frame);
    });
  }

  stop() {
    this.#enter(this.#frames.length > 1 ? "played" : "idle");
    this.#showFrame(null);
  }

  #rate(feeling) {
    const values = [0];
    this.#enter("rating", feeling);
    this.#everyTick(() => {
      this.#showFrame(this.#frames[values.length]);
      values.push(values.at(-1) + held.has("ArrowUp") - held.has("ArrowDown"));
      this.#drawRating(values);
      if (values.length < this.#frames.length) return;
      this.ratings[feeling] = values;
      this.saved = null; // Until this rating is in the file too.
      this.stop();
      this.#save();
    });
  }

  #drawRating(values) {
    const { width, height } = this.chart, context = this.chart.getContext("2d");
    const reach = values.reduce((most, value) => Math.max(most, Math.abs(value)), 20);
    context.reset();
    Object.assign(context, { strokeStyle: "#ffd166", lineWidth: 2 });
    values.forEach((value, tick) => context.lineTo((tick * width) / this.#frames.length, height * (0.5 - (0.47 * value) / reach)));
    context.stroke();
  }

  async #save() {
    this.saved = await call("dungeon.record", { player: this.name.value, ratings: this.ratings });
    if (this.#state === "played") this.#enter("played");
  }

  #enter(state, feeling) {
    clearInterval(this.clock);
    this.clock = null;
    this.#state = state;
    const { tick, outcome } = this.#frames.at(-1) ?? {}, stop = button("Stop", () => this.stop());
    const panels = {
      idle: () => [quiet("Then rate your replay, to train on it."), button("Play (P)", () => this.play())],
      starting: () => quiet("Starting…"),
      playing: () => [quiet("Arrows walk, and Space swings."), stop],
      rating: () => [h("p", {}, `Hold ↑ while you felt ${PROMPTS[feeling]}.`), (this.chart = h("canvas", { width: 270, height: 70 })), stop],
      played: () => [
        h("b", {}, `${{ won: "You won", died: "You died" }[outcome] ?? "Stopped"} after ${(tick / this.editor.rules.ticks_a_second).toFixed(1)} s.`),
        field("Your name", this.name),
        row(this.editor.rules.feelings.map((each) => button(`${this.ratings[each] ? "✓ " : ""}Rate ${each}`, () => this.#rate(each)))),
        row(button("Play again", () => this.play()), button("Save unrated", () => this.#save(), { hidden: !!this.saved })),
        this.saved && h("p.good", {}, `Saved ${this.saved}`),
      ],
    };
    fill(this.panel, panels[state]());
  }
}
