// Playing the dungeon yourself, and then rating the replay as the study's players did.
import { button, field, fill, h, quiet, row, section } from "../dom.js";
import { bind, held, isTyping } from "../keys.js";
import { ask, banner, toast } from "../messages.js";
import { atRisk, call, connection, isOnline } from "../server.js";

const DIRECTIONS = { ArrowUp: "U", ArrowDown: "D", ArrowLeft: "L", ArrowRight: "R" };
const MAX_TICKS_BEHIND = 4;
const PROMPTS = { arousal: "more excited, and ↓ while you felt calmer", pleasure: "more pleased, and ↓ while you felt less so" };

/** One play. The page keeps its keys and ratings, so it can be saved whatever became of the server or the view. */
class Take {
  id = crypto.randomUUID();
  frames = [];
  keys = []; // Of each tick.
  ratings = {};
  file = null; // Its name and version.
  isSaved = false;

  constructor(name, text) {
    this.name = name;
    this.text = text;
  }

  get words() {
    return { won: "You won", died: "You died" }[this.frames.at(-1).outcome] ?? "Stopped";
  }

  async save(player) {
    const { name, text, ratings, file: saved } = this;
    this.isSaved = false;
    atRisk.add(this);
    try {
      this.file = await call("dungeon.record", { name, text, keys: this.keys.slice(0, this.frames.length - 1), player, ratings, saved });
    } catch (error) {
      if (isOnline()) throw error;
      toast("Not saved yet: the studio's server has stopped. Keep this tab open.", true);
      await new Promise((restored) => connection.addEventListener("restored", restored, { once: true }));
      return this.save(player);
    }
    this.isSaved = true;
    atRisk.delete(this);
  }
}

export class Live {
  frame = null; // While playing or rating.
  #take = null;
  #keys = [];
  #state = "idle";

  constructor(editor, signal) {
    this.editor = editor;
    this.signal = signal;
    this.name = h("input", { value: "player" });
    this.panel = h("div.list", { id: "live" });
    this.element = section("Play it yourself", this.panel);
    const send = (event, key) => this.#state === "playing" && !isTyping(event) && !event.repeat && key && this.#keys.push(key);
    addEventListener("keydown", (event) => send(event, event.code === "Space" ? "hit" : DIRECTIONS[event.code]?.concat("+")), { signal });
    addEventListener("keyup", (event) => send(event, DIRECTIONS[event.code]?.concat("-")), { signal });
    addEventListener("blur", () => this.#keys.push(...Object.values(DIRECTIONS).map((key) => `${key}-`)), { signal });
    bind(signal, [...Object.keys(DIRECTIONS), "Space"], "Walk and swing; ↑ ↓ rate the replay", () => !!this.frame, "← ↑ → ↓ Space");
    signal.addEventListener("abort", () => this.#leave());
    this.#enter("idle");
  }

  get isBusy() {
    return !["idle", "played"].includes(this.#state);
  }

  /** The map that is being played or rated. */
  get text() {
    return this.#take?.text;
  }

  #leave() {
    const take = this.#take, player = this.name.value;
    this.#enter("idle");
    if (!atRisk.has(take)) return;
    const save = () => take.save(player).then(() => toast(`Saved ${take.file[0]}`));
    banner(`play-${take.id}`, `Your play of ${take.name} is not saved.`, { "Save it": save, "Discard it": () => atRisk.delete(take) }, { lasting: true });
  }

  /** A play that came to its end, or was rated, is never dropped unasked. */
  async #mayReplace() {
    const take = this.#take;
    if (!atRisk.has(take)) return true;
    const answer = await ask("Your last play is not saved", quiet("To rate it first, cancel."), ["Save it and play", "Discard it", "Cancel"]);
    if (answer === "Save it and play") await this.#save();
    else if (answer) atRisk.delete(take);
    return !!answer;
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
    if (this.isBusy || !(await this.#mayReplace())) return;
    const take = (this.#take = new Take(this.editor.document.name, this.editor.text));
    const isAt = (state) => this.#state === state && take === this.#take;
    const send = (method, params) => call(method, params).catch((error) => {
      if (isAt("starting") || isAt("playing")) this.stop();
      throw error;
    });
    this.#enter("starting");
    take.frames.push(await send("dungeon.start", { text: take.text }));
    if (!isAt("starting")) return;
    this.#keys = [];
    this.#enter("playing");
    this.#showFrame(take.frames[0]);
    this.#everyTick(async () => {
      take.keys.push(this.#keys.splice(0));
      const frame = await send("dungeon.step", { keys: take.keys.at(-1) });
      if (!isAt("playing")) return;
      take.frames.push(frame);
      if (!frame.outcome) return this.#showFrame(frame);
      atRisk.add(take);
      this.stop();
    });
  }

  stop() {
    this.#enter(this.#take?.frames.length > 1 ? "played" : "idle");
    this.#showFrame(null);
  }

  #rate(feeling) {
    const values = [0], take = this.#take;
    this.#enter("rating", feeling);
    this.#everyTick(() => {
      this.#showFrame(take.frames[values.length]);
      values.push(values.at(-1) + Number(held.has("ArrowUp")) - Number(held.has("ArrowDown")));
      this.#drawRating(values);
      if (values.length < take.frames.length) return;
      take.ratings[feeling] = values;
      this.#save();
      this.stop();
    });
  }

  #drawRating(values) {
    const { width, height } = this.chart, context = this.chart.getContext("2d");
    const reach = values.reduce((most, value) => Math.max(most, Math.abs(value)), 20);
    context.reset();
    Object.assign(context, { strokeStyle: "#ffd166", lineWidth: 2 });
    values.forEach((value, tick) => context.lineTo((tick * width) / this.#take.frames.length, height * (0.5 - (0.47 * value) / reach)));
    context.stroke();
  }

  async #save() {
    await this.#take.save(this.name.value);
    if (this.#state === "played") this.#enter("played");
  }

  #enter(state, feeling) {
    clearInterval(this.clock);
    this.clock = null;
    this.#state = state;
    const take = this.#take, stop = button("Stop", () => this.stop());
    const panels = {
      idle: () => [quiet("Then rate your replay, to train on it."), button("Play (P)", () => this.play())],
      starting: () => quiet("Starting…"),
      playing: () => [quiet("Arrows walk, and Space swings."), stop],
      rating: () => [h("p", {}, `Hold ↑ while you felt ${PROMPTS[feeling]}.`), (this.chart = h("canvas", { width: 270, height: 70 })), stop],
      played: () => [
        h("b", {}, `${take.words} after ${(take.frames.at(-1).tick / this.editor.rules.ticks_a_second).toFixed(1)} s.`),
        field("Your name", this.name),
        row(this.editor.rules.feelings.map((each) => button(`${take.ratings[each] ? "✓ " : ""}Rate ${each}`, () => this.#rate(each)))),
        row(button("Play again", () => this.play()), button(Object.keys(take.ratings).length ? "Save" : "Save unrated", () => this.#save(), { hidden: take.isSaved })),
        take.isSaved ? h("p.good", {}, `Saved ${take.file[0]}`) : h("p.note", {}, "Not saved yet."),
      ],
    };
    fill(this.panel, panels[state]());
  }
}
