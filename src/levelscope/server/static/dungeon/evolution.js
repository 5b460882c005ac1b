// Evolving dungeons for the pattern: start, watch, stop, resume, and open the levels.
import { linkTo, recall, remember } from "../address.js";
import { button, checkbox, field, fill, h, numberInput, quiet, section } from "../dom.js";
import { call, Newest } from "../server.js";
import { drawSmall } from "./draw.js";
import { finePercent } from "./personas.js";

export class Evolution {
  constructor(editor, signal) {
    Object.assign(this, { editor, job: new Newest(signal), looking: new Newest(signal) });
    this.folder = h("input", { value: recall("evolution") ?? "evolutions/first", oninput: () => this.#offer() });
    this.population = numberInput(recall("population") ?? 100, 3, 10000);
    this.generations = numberInput(recall("generations") ?? 30, 1, 100000);
    this.ownMap = checkbox("Keep this map's walls", false, () => {});
    this.action = button("Evolve", () => (this.running ? this.#stop() : this.#run()), { className: "primary" });
    this.status = h("p", { id: "evolution-status", role: "status" });
    this.results = h("div.list", { id: "evolved" });
    this.element = section("Evolve for the pattern", field("Folder", this.folder), field("Population", this.population),
      field("Generations", this.generations), this.ownMap, this.action, this.status, this.results);
    this.#offer();
  }

  async #offer() {
    const resumes = await this.looking.call("dungeon.can_resume", { folder: this.folder.value }).catch(() => false);
    if (!this.running) Object.assign(this.action, { textContent: resumes ? "Resume" : "Evolve", disabled: false });
  }

  #stop() {
    Object.assign(this.action, { textContent: "Stopping…", disabled: true });
    call("dungeon.stop_evolving");
  }

  async #run() {
    const goal = this.editor.personas.pattern, { tiles } = this.editor.rules;
    if (!goal) throw new Error("Type the feeling that you want first, such as “arousal rises for 5s”.");
    const sizes = { population: +this.population.value, generations: +this.generations.value };
    remember({ evolution: this.folder.value, ...sizes });
    const best = h("canvas", { width: 274, height: 150 }), chart = h("canvas", { width: 274, height: 50 });
    this.running = true;
    this.action.textContent = "Stop";
    fill(this.status, "Starting…");
    fill(this.results, chart, best);
    try {
      const order = { folder: this.folder.value, goal, seed: 0, text: this.ownMap.input.checked ? this.editor.text : null, ...sizes };
      const result = await this.job.call("dungeon.evolution", order, ({ history, text }) => {
        const [gain] = history.at(-1);
        fill(this.status, `Generation ${history.length} of ${sizes.generations}: ${(100 * gain).toFixed(1)} points over chance`);
        drawSmall(best, tiles, text);
        drawHistory(chart, history, sizes.generations);
      });
      fill(this.status, `${result.generations < sizes.generations ? "Stopped" : "Finished"} after generation ${result.generations}.`, result.notes.map((note) => quiet(note)));
      fill(this.results, chart, result.levels.map((level) => h("a.card", { href: linkTo({ open: level.name, goal, evolution: this.folder.value, ...sizes }) },
        drawSmall(h("canvas", { width: 274, height: 104 }), tiles, level.text), h("b", {}, level.name),
        h("span", {}, `${finePercent(level.expected_share)} of players, ${finePercent(level.chance)} by chance`),
        h("span", {}, `${Math.round(level.game_seconds)} s, ${Math.round(level.damage)} damage`))));
    } catch (error) {
      [this.status, this.results].forEach((part) => fill(part));
      throw error;
    } finally {
      this.running = false;
      this.#offer();
    }
  }
}

function drawHistory(canvas, history, generations) {
  const context = canvas.getContext("2d"), gains = history.flat();
  const least = Math.min(...gains, 0), span = Math.max(...gains, 0.01) - least;
  context.reset();
  ["#5fd4bf", "#98a2b8"].forEach((strokeStyle, part) => {
    Object.assign(context, { strokeStyle, lineWidth: 2 });
    context.beginPath();
    history.forEach((scores, at) => context.lineTo(((at + 1) * canvas.width) / generations, canvas.height * (0.96 - (0.9 * (scores[part] - least)) / span)));
    context.stroke();
  });
}
