// Evolving dungeons for the pattern, and the list of evolutions, which the gallery shows too.
import { linkTo, recall } from "../address.js";
import { action, button, checkbox, counted, field, fill, h, notes, numberInput, quiet, refill, row, section } from "../dom.js";
import { call, follow, isOnline } from "../server.js";
import { drawSmall } from "./draw.js";
import { finePercent } from "./personas.js";

const MOST_GENERATIONS = 100000;
const MOST_SEED = 2 ** 31;
const MORE_GENERATIONS = 10; // What a finished evolution offers to add.

/** With no signal, as an evolution goes on when the view is left. */
const run = (method, params) => call(method, params).catch((error) => {
  throw isOnline() ? error : new Error(`The evolution in ${params.folder} stopped with the server. It can be resumed from its last generation.`);
});

export function evolutionPanel(editor, signal) {
  const folder = h("input", { value: recall("evolution") ?? "", spellcheck: false });
  const population = numberInput(recall("population") ?? 100, 3, 10000);
  const generations = numberInput(recall("generations") ?? 30, 1, MOST_GENERATIONS);
  const seed = numberInput(recall("seed") ?? 0, 0, MOST_SEED);
  const ownMap = checkbox("Keep this map's walls", false, () => {});
  // The action ends as the evolution starts, so that another can be started beside it.
  const evolve = () => {
    const sizes = { population: +population.value, generations: +generations.value, seed: +seed.value };
    const goal = editor.personas.requirePattern();
    run("evolutions.start", { folder: folder.value || folder.placeholder, goal, text: ownMap.input.checked ? editor.text : null, ...sizes });
  };
  const start = action("Evolve", evolve, { className: "primary", disabled: true });
  const list = evolutionList(signal, ({ free_folder: free }) => {
    folder.placeholder = free;
    start.disabled = false;
  });
  return section("Evolve for the pattern", field("Folder", folder), field("Population", population), field("Generations", generations), field("Seed", seed), ownMap, start, list);
}

/** Every evolution in the studio's folder, kept up to date. `onChange` gets each of the server's answers. */
export function evolutionList(signal, onChange) {
  const element = h("div.evolutions", { id: "evolutions" });
  let items = new Map();
  follow("evolutions.watch", {}, signal, (answer) => {
    items = new Map(answer.evolutions.map(({ folder }) => [folder, items.get(folder) ?? new Item(folder, answer.tiles)]));
    answer.evolutions.forEach((evolution) => items.get(evolution.folder).show(evolution));
    const wanted = [...items.values()].map((item) => item.element);
    if (wanted.length !== element.children.length || wanted.some((each, index) => each !== element.children[index])) refill(element, wanted);
    onChange(answer);
  });
  return element;
}

class Item {
  constructor(folder, tiles) {
    this.folder = folder;
    this.tiles = tiles;
    this.about = h("p.quiet");
    this.status = h("p", { role: "status" });
    this.controls = h("div.list");
    this.results = h("div.list");
    this.element = h("div.evolution", {}, h("b", {}, folder), this.about, this.status, this.controls, this.results);
  }

  show(evolution) {
    if (this.shown === (this.shown = JSON.stringify(evolution))) return;
    const { order, reached, is_running: isRunning, is_stopping: isStopping, history = [], best, failure, levels = [], earlier = [] } = evolution;
    if (!order) return fill(this.results, h("p.bad", {}, failure));
    fill(this.about, `“${order.goals.join("”, “")}” · population ${order.population} · seed ${order.seed}${order.map ? " · on your own map" : ""}`);
    const gain = history.length && `${(100 * history.at(-1)[0]).toFixed(1)} points over chance`;
    fill(this.status, !isRunning ? `${reached < order.generations ? "Stopped" : "Finished"} after generation ${reached}.`
      : gain ? `Generation ${reached} of ${order.generations}: ${gain}` : "Breeding…");
    this.#showControls(isRunning ? (isStopping ? "stopping" : "running") : `at ${reached}`, reached < order.generations ? order.generations : reached + MORE_GENERATIONS);
    const cards = (some, noun, open) => some.length > 0 && h("details", { open }, h("summary", {}, counted(some.length, noun)),
      h("div.cards", {}, some.map((level) => this.#card(level, order.goals[0]))));
    refill(this.results, failure && h("p.bad", {}, failure), notes([...(evolution.warnings ?? []), ...(evolution.notes ?? [])]),
      history.length > 1 && chartOf(history, isRunning ? order.generations : reached),
      isRunning ? best && drawSmall(h("canvas", { width: 250, height: 150 }), this.tiles, best)
        : [cards(levels, "level", history.length > 0), cards(earlier, "earlier level", false)]);
  }

  #showControls(state, aim) {
    if (state === this.state) return;
    const { folder } = this, generations = numberInput(aim, 1, MOST_GENERATIONS, { "aria-label": "Last generation" });
    this.state = state;
    refill(this.controls, state === "running" ? row(action("Stop", () => call("evolutions.stop", { folder })))
      : state === "stopping" ? row(button("Stopping…", null, { disabled: true }))
      : [row(action("Resume", () => run("evolutions.resume", { folder, generations: +generations.value })), h("span.quiet", {}, "until"), generations),
        quiet("Better levels then take the first names, and the present ones are kept as earlier levels.")]);
  }

  #card({ name, text, expected_share: share, chance = null, game_seconds: seconds, damage = null }, goal) {
    return h("a.card", { href: linkTo({ open: name, goal }), title: name }, drawSmall(h("canvas", { width: 250, height: 104 }), this.tiles, text), h("b", {}, name.split("/").at(-1)),
      chance !== null && h("span", {}, `${finePercent(share)} of players, ${finePercent(chance)} by chance`),
      damage !== null && h("span", {}, `${Math.round(seconds)} s, ${Math.round(damage)} damage`));
  }
}

function chartOf(history, generations) {
  const canvas = h("canvas", { width: 250, height: 50, title: "The best and the mean gain of each generation" }), context = canvas.getContext("2d"), gains = history.flat();
  const least = Math.min(...gains, 0), span = Math.max(...gains, 0.01) - least;
  ["#5fd4bf", "#98a2b8"].forEach((strokeStyle, part) => {
    Object.assign(context, { strokeStyle, lineWidth: 2 });
    context.beginPath();
    history.forEach((scores, at) => context.lineTo(((at + 1) * canvas.width) / generations, canvas.height * (0.96 - (0.9 * (scores[part] - least)) / span)));
    context.stroke();
  });
  return canvas;
}
