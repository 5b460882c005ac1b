// The personas' plays: their outcomes, their feelings second by second, and what a pattern makes of them.
import { recall, remember } from "../address.js";
import { button, contextOf, fill, h, notes, press, quiet, section, swatch } from "../dom.js";
import { Player } from "../player.js";
import { Newest, showFailure, Stale } from "../server.js";
import { drawRoute, roomColour } from "./draw.js";
import { patternBox } from "./pattern.js";

const LETTER_COLOURS = { i: "#ff8a5c", d: "#5aa9ff", s: "#323a4d" };
const MATCHED = "#ffd166";
const [LABEL, ROW, AXIS] = [86, 26, 16];
const THUMB = 16; // The slider's, whose middle is on the playhead.
const VERBS = { i: "rises", d: "falls", s: "is steady" };
const HABITS = {
  runner: "go straight for the goal", wanderer: "try side passages", ponderer: "often stand still", daredevil: "die early", fighter: "hunt ghosts, and take long",
};

export const finePercent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

export class Personas {
  plays = [];
  frame = null;

  constructor(editor, signal) {
    this.editor = editor;
    this.job = new Newest(signal);
    this.replays = new Newest(signal);
    this.chosen = recall("persona");
    this.firstTime = +recall("time") || 0;
    const box = patternBox(recall("goal") ?? "", editor.rules);
    this.goal = box.input;
    this.goal.oninput = () => {
      remember({ goal: this.goal.value });
      this.restart();
    };
    this.verdict = h("p", { id: "pattern-verdict", role: "status" });
    this.list = h("div.list", { id: "personas" });
    this.about = h("p.quiet", { id: "persona" });
    this.explanation = h("p.quiet");
    this.now = h("span", { id: "feeling" });
    this.elements = [section("The feeling you want", box.elements, this.verdict, box.help), section("Personas", this.list, this.about, this.explanation)];
    this.timeline = h("canvas", { id: "timeline", onclick: (event) => this.#clicked(event) });
    this.player = new Player((time) => this.#seek(time), signal);
    const key = [[LETTER_COLOURS.i, "rises"], [LETTER_COLOURS.d, "falls"], [MATCHED, "matches"]];
    this.player.element.classList.add("aligned");
    this.player.toggle.style.width = `${LABEL - THUMB / 2}px`;
    this.dock = h("div.dock", {}, this.timeline, this.player.element, h("div.row.wrap", {}, this.player.clock, this.now),
      h("div.row.wrap.quiet", {}, "Each persona has arousal on top, then pleasure, then the room.", key.map(([colour, words]) => h("span", {}, swatch(colour), words))));
    new ResizeObserver(() => this.#drawTimeline()).observe(this.timeline);
  }

  get pattern() {
    return this.goal.value.trim();
  }

  get #play() {
    return this.plays.find(({ persona }) => persona === this.chosen);
  }

  clear() {
    [this.job, this.replays].forEach((job) => job.cancel());
    this.player.pause();
    this.plays = [];
    this.frames = null;
    this.frame = null;
    fill(this.verdict);
    this.#show();
  }

  async restart() {
    const ask = (goal) => this.job.call("dungeon.personas", { text: this.editor.text, goal, seed: 0 });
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
      const matches = `Matches for ${result.fitness} of ${result.max_fitness} personas.`;
      fill(this.verdict, h("b", {}, expected), quiet(matches), notes(result.notes)).className = "";
    } else fill(this.verdict, notes(result.notes));
    if (!this.frames) this.#choose(this.#play ? this.chosen : this.plays[0].persona);
    this.#show();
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
    if (time && !this.frames && !this.loading && this.#play) {
      this.loading = true;
      this.frames = await this.replays.call("dungeon.replay", { text: this.editor.text, persona: this.chosen, seed: 0 });
    }
    const tick = Math.round(this.player.time * this.editor.rules.ticks_a_second);
    this.frame = (this.player.time && this.frames?.[Math.min(tick, this.frames.length - 1)]) || null;
    this.#drawTimeline();
    this.editor.board.redraw();
  }

  #show() {
    fill(this.list, this.plays.map(({ persona, outcome, game_seconds: seconds, goals }) => {
      const told = `${goals?.[0] ? (goals[0].matched ? "✓ " : "✗ ") : ""}${outcome}, ${seconds.toFixed(0)} s`;
      const picker = button([h("span", {}, persona), h("span", {}, told)], () => {
        this.#choose(persona);
        this.player.play();
      }, { title: HABITS[persona] ? `Fitted to people who ${HABITS[persona]}` : "" });
      press(picker, persona === this.chosen);
      return picker;
    }));
    fill(this.about, this.#play && HABITS[this.chosen] && `The ${this.chosen} is a simulated player, fitted to people who ${HABITS[this.chosen]}.`);
    fill(this.explanation, this.#play?.goals?.[0]?.explanation);
    this.timeline.dataset.lit = this.plays.flatMap(({ goals }) => (goals?.[0]?.matched ? goals[0].spans : [])).length;
    this.#drawTimeline();
    this.editor.board.redraw();
  }

  get #pixelsASecond() {
    return (this.timeline.clientWidth - LABEL - THUMB / 2) / Math.max(...this.plays.map(({ rooms }) => rooms.length), 1);
  }

  #clicked({ offsetX, offsetY }) {
    const play = this.plays[Math.floor(offsetY / ROW)];
    if (!play) return;
    this.#choose(play.persona);
    this.player.seek((offsetX - LABEL) / this.#pixelsASecond);
    this.player.remember();
  }

  #drawTimeline() {
    this.timeline.style.height = `${ROW * Math.max(this.plays.length, 5) + AXIS}px`;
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
    if (this.#play) this.#drawAxis(context, wide);
    this.#nameFeeling();
  }

  #drawAxis(context, wide) {
    const bottom = ROW * this.plays.length, every = [1, 2, 5, 10, 20, 30, 60].find((seconds) => seconds * wide >= 45) ?? 120;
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
    this.now.textContent = feelings.length ? `The ${this.chosen}'s ${feelings.join(" and ")}, in room ${rooms[second]}.` : "";
  }

  drawRoute(context) {
    if (this.#play) drawRoute(context, this.#play.route, "#1c7ed6a0");
  }
}
