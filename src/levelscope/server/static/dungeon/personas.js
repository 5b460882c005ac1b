// The personas' plays: their outcomes, their feelings second by second, and what a pattern makes of them.
import { recall, remember } from "../address.js";
import { button, capital, contextOf, fill, h, notes, press, quiet, refill, section, swatch } from "../dom.js";
import { Player } from "../player.js";
import { call, Newest, showFailure, Stale } from "../server.js";
import { drawRoute, roomColour } from "./draw.js";
import { moodsIn, patternBox } from "./pattern.js";

const LETTER_COLOURS = { i: "#ff8a5c", d: "#5aa9ff", s: "#323a4d" };
const MATCHED = "#ffd166";
const MOOD_COLOUR = "#c9a2ff";
const [LABEL, ROW, MOOD_ROW, AXIS] = [86, 24, 11, 16];
export const SEED = 0;
const THUMB = 16; // The slider's, whose middle is on the playhead.
const VERBS = { i: "rises", d: "falls", s: "is steady" };
const HABITS = {
  runner: "go straight for the goal", wanderer: "try side passages", ponderer: "often stand still", daredevil: "die early", fighter: "hunt ghosts, and take long",
};

export const finePercent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

export class Personas {
  plays = [];
  frame = null;
  #pickers = new Map();

  constructor(editor, signal) {
    this.editor = editor;
    this.job = new Newest(signal);
    this.replays = new Newest(signal);
    this.offers = new Newest(signal);
    this.chosen = recall("persona");
    this.firstTime = +recall("time") || 0;
    const { document, rules } = editor, box = (this.box = patternBox(recall("goal") ?? document.earlierDraft?.pattern ?? rules.pattern ?? "", rules));
    this.goal = box.input;
    this.goal.oninput = () => {
      remember({ goal: this.goal.value });
      this.#keepPattern();
      this.restart();
    };
    document.keepInDraft({ pattern: this.pattern || null });
    document.addEventListener("action", ({ detail }) => detail === "save" && this.pattern && this.#keepPattern());
    this.kept = h("p.quiet", { id: "pattern-kept" });
    this.offer = h("div.list", { id: "nearest" });
    this.verdict = h("p", { id: "pattern-verdict", role: "status" });
    this.list = h("div.list", { id: "personas" });
    this.about = h("p.quiet", { id: "persona" });
    this.explanation = h("p", { id: "explanation" });
    this.now = h("span", { id: "feeling" });
    this.elements = [section("The feeling you want", box.elements, this.verdict, this.explanation, this.offer, box.meanings, box.help, this.kept), section("Personas", this.list, this.about)];
    this.timeline = h("canvas", { id: "timeline", onclick: (event) => this.#clicked(event) });
    this.player = new Player((time) => this.#seek(time), signal);
    const key = [[LETTER_COLOURS.i, "rises"], [LETTER_COLOURS.d, "falls"], [MATCHED, "matches"], [MOOD_COLOUR, "the chosen one's moods"]];
    this.player.element.classList.add("aligned");
    this.player.toggle.style.width = `${LABEL - THUMB / 2}px`;
    this.dock = h("div.dock", {}, this.timeline, this.player.element, h("div.row.wrap", {}, this.player.clock, this.now),
      h("div.row.wrap.quiet", {}, "Each row has arousal, then pleasure, then the room.", key.map(([colour, words]) => h("span", {}, swatch(colour), words))));
    new ResizeObserver(() => this.#drawTimeline()).observe(this.timeline);
  }

  get pattern() {
    return this.goal.value.trim();
  }

  requirePattern() {
    if (!this.pattern) throw new Error("Type the feeling that you want first, such as “arousal rises for 5s”.");
    return this.pattern;
  }

  /** A map with no file of its own has only its draft to keep it in. */
  async #keepPattern() {
    const { document } = this.editor;
    document.keepInDraft({ pattern: this.pattern || null });
    if (!document.hasOwnFile) return void fill(this.kept, this.pattern && "It will be kept with the map when you save that.");
    const file = await call("dungeon.keep_pattern", { name: document.name, pattern: this.pattern }).catch(showFailure(this.kept));
    fill(this.kept, file && `It is kept with the map, in ${file}.`);
  }

  get #play() {
    return this.plays.find(({ persona }) => persona === this.chosen);
  }

  clear() {
    [this.job, this.replays, this.offers].forEach((job) => job.cancel());
    this.player.pause();
    this.plays = [];
    this.frames = null;
    this.frame = null;
    fill(this.verdict);
    refill(this.offer);
    this.#show();
  }

  async restart() {
    const ask = (goal) => this.job.call("dungeon.personas", { text: this.editor.text, goal, seed: SEED });
    this.offers.cancel();
    refill(this.offer);
    if (this.editor.flaw) return;
    fill(this.verdict, this.pattern && "…").className = "quiet";
    let fault = /** @type {Error | null} */ (null);
    const result = await ask(this.pattern).catch((error) => {
      if (error instanceof Stale) throw error;
      fault = error;
      return ask("").catch(showFailure(this.verdict));
    });
    this.plays = result.plays;
    if (fault) fill(this.verdict, fault.message).className = "bad";
    else if (result.goals) {
      const expected = `Expected for ${finePercent(result.expected_share)} of players, against ${finePercent(result.chance)} by chance.`;
      const answer = h(result.fitness ? "b.good" : "b.bad", {}, result.fitness ? "Yes. " : "No. ");
      fill(this.verdict, answer, h("b", {}, `Matches for ${result.fitness} of ${result.max_fitness} personas.`), quiet(expected), notes(result.notes)).className = "";
      if (result.fitness < result.max_fitness) this.#offerNearest(result);
    } else fill(this.verdict, notes(result.notes));
    if (!this.frames) this.#choose(this.#play ? this.chosen : this.plays[0].persona);
    this.#show();
  }

  async #offerNearest({ fitness, max_fitness: most }) {
    const found = await this.offers.call("dungeon.nearest", { text: this.editor.text, goal: this.pattern, seed: SEED });
    if (!found || found.matches <= fitness) return;
    const use = button(found.pattern, () => this.box.replace(found.pattern), { title: "Use this pattern" });
    refill(this.offer, quiet(`The nearest pattern that matches${fitness ? " more" : ""}, for ${found.matches} of ${most}:`), use);
  }

  #choose(persona) {
    if (persona !== this.chosen || !this.frames) {
      this.replays.cancel();
      this.chosen = persona;
      this.frames = null;
      this.frame = null;
      this.loading = false;
      remember({ persona });
      this.player.load(this.#play.game_seconds, this.firstTime);
      this.player.remember();
      this.firstTime = 0;
    }
    this.#show();
  }

  async #seek(time) {
    if (time) this.editor.showEnding(null);
    if (time && !this.frames && !this.loading && this.#play) {
      this.loading = true;
      this.frames = await this.replays.call("dungeon.replay", { text: this.editor.text, persona: this.chosen, seed: SEED });
    }
    const tick = Math.round(this.player.time * this.editor.rules.ticks_a_second);
    this.frame = (this.player.time && this.frames?.[Math.min(tick, this.frames.length - 1)]) || null;
    this.#drawTimeline();
    this.editor.board.redraw();
  }

  #show() {
    for (const { persona } of this.plays) if (!this.#pickers.has(persona)) this.#addPicker(persona);
    for (const [name, picker] of this.#pickers) {
      const { outcome, game_seconds: seconds, goals: [goal] = [] } = this.plays.find(({ persona }) => persona === name) ?? {};
      picker.lastChild.textContent = outcome ? `${goal ? (goal.matched ? "yes · " : "no · ") : ""}${outcome}, ${seconds.toFixed(0)} s` : "";
      press(picker, name === this.chosen);
    }
    const goal = this.#play?.goals?.[0];
    fill(this.about, this.#play && HABITS[this.chosen] && `The ${this.chosen} is a simulated player, fitted to people who ${HABITS[this.chosen]}.`);
    fill(this.explanation, goal && `${goal.matched ? "Yes" : "No"} for the ${this.chosen}. ${capital(goal.explanation)}.`);
    this.timeline.dataset.lit = this.plays.flatMap(({ goals }) => (goals?.[0]?.matched ? goals[0].spans : [])).length;
    this.#drawTimeline();
    this.editor.board.redraw();
  }

  /** It stays while the plays are worked out again, and a click in that time still chooses its persona. */
  #addPicker(persona) {
    const picker = button([h("span", {}, persona), h("span")], () => {
      if (!this.plays.length) return void (this.chosen = persona);
      this.#choose(persona);
      this.player.play();
    }, { title: HABITS[persona] ? `Fitted to people who ${HABITS[persona]}` : "" });
    this.#pickers.set(persona, picker);
    this.list.append(picker);
  }

  /** The moods that the chosen persona is in, in this second. */
  #moodsAt(second) {
    const { letters } = this.#play;
    return this.editor.rules.moods.filter((mood) => Object.entries(mood.letters).every(([feeling, allowed]) => allowed.includes(letters[feeling][second])));
  }

  get #pixelsASecond() {
    return (this.timeline.clientWidth - LABEL - THUMB / 2) / Math.max(...this.plays.map(({ rooms }) => rooms.length), 1);
  }

  #clicked({ offsetX, offsetY }) {
    const play = this.plays[Math.floor(offsetY / ROW)] ?? this.#play;
    if (!play) return;
    this.#choose(play.persona);
    this.player.seek((offsetX - LABEL) / this.#pixelsASecond);
    this.player.remember();
  }

  get #axisTop() {
    return ROW * Math.max(this.plays.length, 5) + MOOD_ROW * this.editor.rules.moods.length + 6;
  }

  #drawTimeline() {
    this.timeline.style.height = `${this.#axisTop + AXIS}px`;
    const context = contextOf(this.timeline), wide = this.#pixelsASecond;
    const bar = (colour, from, to, top, height) => {
      context.fillStyle = colour;
      context.fillRect(LABEL + from * wide, top, (to - from) * wide - (wide > 5 ? 1 : 0), height);
    };
    this.plays.forEach(({ persona, letters, rooms, goals }, index) => {
      const top = index * ROW + 2, { matched, spans = [] } = goals?.[0] ?? {};
      Object.assign(context, { font: "12px system-ui", fillStyle: persona === this.chosen ? "#5fd4bf" : "#98a2b8" });
      context.fillText(persona, 0, top + 14, LABEL - 8);
      rooms.forEach((room, second) => {
        context.globalAlpha = !matched || spans.some(([from, to]) => second >= from && second < to) ? 1 : 0.45;
        Object.values(letters).forEach((told, line) => bar(LETTER_COLOURS[told[second]], second, second + 1, top + 8 * line, 7));
        bar(roomColour(room, 60), second, second + 1, top + 16, 3);
      });
      Object.assign(context, { globalAlpha: 1, strokeStyle: MATCHED, lineWidth: 2 });
      context.setLineDash(matched ? [] : [3, 3]);
      for (const [from, to] of spans) context.strokeRect(LABEL + from * wide - 1, top - 1, (to - from) * wide + 1, 21);
    });
    this.timeline.dataset.moods = this.#play ? this.#drawMoods(context, bar) : "";
    if (this.#play) this.#drawAxis(context, wide);
    this.#nameFeeling();
  }

  /** A line for each mood, on which those that the pattern names stand out. Gives the seconds of each. */
  #drawMoods(context, bar) {
    const { rules } = this.editor, named = moodsIn(this.pattern, rules), felt = this.#play.rooms.map((_, second) => this.#moodsAt(second));
    const lines = rules.moods.map((mood, line) => {
      const top = ROW * this.plays.length + MOOD_ROW * line + 4, isNamed = named.includes(mood);
      const seconds = felt.flatMap((moods, second) => (moods.includes(mood) ? [second] : []));
      Object.assign(context, { font: `${isNamed ? "700 " : ""}11px system-ui`, fillStyle: isNamed ? MOOD_COLOUR : "#98a2b8", globalAlpha: 1 });
      context.fillText(mood.name, 10, top + MOOD_ROW - 3);
      bar("#232938", 0, felt.length, top, MOOD_ROW - 3);
      context.globalAlpha = isNamed || !named.length ? 1 : 0.35;
      for (const second of seconds) bar(MOOD_COLOUR, second, second + 1, top, MOOD_ROW - 3);
      return `${mood.name}:${seconds}`;
    });
    context.globalAlpha = 1;
    return lines.join(" ");
  }

  #drawAxis(context, wide) {
    const bottom = this.#axisTop, every = [1, 2, 5, 10, 20, 30, 60].find((seconds) => seconds * wide >= 45) ?? 120;
    Object.assign(context, { font: "11px system-ui", fillStyle: "#98a2b8", textAlign: "center" });
    for (let second = 0; LABEL + second * wide < this.timeline.clientWidth - THUMB; second += every) {
      context.fillRect(LABEL + second * wide - 0.5, bottom, 1, 4);
      context.fillText(`${second} s`, LABEL + second * wide, bottom + AXIS - 1);
    }
    context.fillStyle = "#fff";
    context.fillRect(LABEL + this.player.time * wide - 1, 0, 2, bottom + 4);
    this.player.slider.style.width = `${this.#play.game_seconds * wide + THUMB}px`;
  }

  #nameFeeling() {
    const { letters = {}, rooms = [] } = this.#play ?? {}, second = Math.min(Math.floor(this.player.time), rooms.length - 1);
    const feelings = Object.entries(letters).map(([feeling, told]) => `${feeling} ${VERBS[told[second]]}`);
    const moods = feelings.length ? this.#moodsAt(second).map(({ name }) => name).join(", ") : "";
    this.now.textContent = feelings.length ? `The ${this.chosen}'s ${feelings.join(" and ")}, in room ${rooms[second]}${moods && `: ${moods}`}.` : "";
  }

  drawRoute(context) {
    if (this.#play) drawRoute(context, this.#play.route, "#1c7ed6a0");
  }
}
