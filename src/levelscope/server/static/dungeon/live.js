// Playing the dungeon yourself, and then rating the replay as the study's players did.
import { action, button, field, fill, h, quiet, row, section } from "../dom.js";
import { bind, held, isTyping } from "../keys.js";
import { ask, banner, toast } from "../messages.js";
import { atRisk, call, connection, isOnline } from "../server.js";
import { rowsOf } from "./draw.js";

const DIRECTIONS = { ArrowUp: "U", ArrowDown: "D", ArrowLeft: "L", ArrowRight: "R" };
const MAX_TICKS_BEHIND = 4;
const MILLISECONDS_AFTER_TYPING = 500;
const PROMPTS = { arousal: "more excited, and ↓ while you felt calmer", pleasure: "more pleased, and ↓ while you felt less so" };

/** One play. The page keeps its keys and ratings, so it can be saved whatever became of the server or the view. */
class Take {
  id = crypto.randomUUID();
  frames = [];
  keys = []; // Of each tick.
  ratings = {};
  file = null; // Its name and version.
  isSaved = false;
  #saving = Promise.resolve();
  #changes = 0;

  constructor(name, text) {
    this.name = name;
    this.text = text;
    this.rows = rowsOf(text);
  }

  wordsAt(ticksASecond) {
    const { outcome, tick } = this.frames.at(-1);
    return `${{ won: "You won", died: "You died" }[outcome] ?? "Stopped"} after ${(tick / ticksASecond).toFixed(1)} s.`;
  }

  /** Its file no longer has all of it. */
  change() {
    this.#changes++;
    this.isSaved = false;
    atRisk.add(this);
  }

  /** Saves take turns, as each needs the file of the last. */
  save(player) {
    this.change();
    const changes = this.#changes, done = this.#saving.then(() => this.#write(player, changes));
    this.#saving = done.catch(() => {});
    return done;
  }

  async #write(player, changes) {
    const { name, text, ratings, file: saved } = this;
    try {
      this.file = await call("dungeon.record", { name, text, keys: this.keys.slice(0, this.frames.length - 1), player, ratings, saved });
    } catch (error) {
      if (isOnline()) throw error;
      toast("Not saved yet: the studio's server has stopped. Keep this tab open.", true);
      await new Promise((restored) => connection.addEventListener("restored", restored, { once: true }));
      return this.#write(player, changes);
    }
    if (changes !== this.#changes) return;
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
    this.name = h("input", { value: "player", oninput: () => this.#renamed() });
    this.saveButton = action("Save", () => this.#save());
    this.saved = h("p");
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

  /** The last play, with the map as it was then. */
  get take() {
    return this.#take;
  }

  /** A play that has a file is saved again under the new name. */
  #renamed() {
    const take = this.#take;
    if (!take.file && !Object.keys(take.ratings).length) return;
    take.change();
    this.#showSaved();
    clearTimeout(this.typing);
    this.typing = setTimeout(() => atRisk.has(take) && this.#save(take), MILLISECONDS_AFTER_TYPING);
  }

  #leave() {
    const take = this.#take, player = this.name.value;
    this.#enter("idle");
    if (!atRisk.has(take)) return;
    if (take.file) return void take.save(player);
    const save = () => take.save(player).then(() => toast(`Saved ${take.file[0]}`));
    banner(`play-${take.id}`, `Your play of ${take.name} is not saved.`, { "Save it": save, "Discard it": () => atRisk.delete(take) }, { lasting: true });
  }

  /** A play that came to its end, or was rated, is never dropped unasked. */
  async #mayReplace() {
    const take = this.#take;
    if (atRisk.has(take) && take.file) await this.#save();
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
      this.editor.showEnding(take);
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

  async #save(take = this.#take) {
    await take.save(this.name.value);
    this.#showSaved();
  }

  /** In place, as the name may be being typed. */
  #showSaved() {
    const { isSaved, file, ratings } = this.#take;
    Object.assign(this.saveButton, { textContent: Object.keys(ratings).length ? "Save" : "Save unrated", disabled: isSaved });
    fill(this.saved, isSaved ? `Saved ${file[0]}` : "Not saved yet.").className = isSaved ? "good" : "note";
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
      rating: () => [h("p", {}, `Hold ↑ while you felt ${PROMPTS[feeling]}.`), take.text !== this.editor.text && quiet("This is the map as you played it."),
        (this.chart = h("canvas", { width: 270, height: 70 })), stop],
      played: () => [
        h("b", {}, take.wordsAt(this.editor.rules.ticks_a_second)),
        field("Your name", this.name),
        row(this.editor.rules.feelings.map((each) => button(`${take.ratings[each] ? "✓ " : ""}Rate ${each}`, () => this.#rate(each)))),
        row(button("Play again", () => this.play()), this.saveButton),
        this.saved,
      ],
    };
    if (state === "played") this.#showSaved();
    fill(this.panel, panels[state]());
    if (state !== "idle") this.element.scrollIntoView({ block: "nearest" });
  }
}
