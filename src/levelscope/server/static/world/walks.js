// Agents' walks, and the places that cannot be reached.
import { recall, remember } from "../address.js";
import { button, checkbox, field, fill, h, notes, numberInput, percent, quiet, readable, row, section, select, swatch, valueTable } from "../dom.js";
import { Player } from "../player.js";
import { Newest, showFailure } from "../server.js";
import { box, fan, group, line } from "./markers.js";
import { along } from "./route.js";

const SPEED = 8;
const STATE_COLOURS = { unreachable: [255, 60, 200], pit: [255, 140, 0], roof: [130, 110, 220] };

export class Walks {
  constructor(world, agents) {
    this.world = world;
    this.job = new Newest(world.signal);
    this.agent = select(agents.map((name) => [name, name[0].toUpperCase() + name.slice(1)]), recall("agent"));
    this.agent.setAttribute("aria-label", "Agent");
    this.seed = numberInput(recall("seed") ?? 0, 0, 1e9);
    this.results = h("div.list", { id: "walk" });
    this.element = section("Agents", row(this.agent, button("Run", () => this.run(), { className: "primary" })), field("Seed", this.seed), this.results);
    this.reason = h("p", { id: "reason" });
    this.player = new Player((time) => this.#seek(time), world.signal, SPEED);
    this.dock = h("div.dock", { hidden: true }, this.reason, this.player.element);
  }

  /** For a level that has been read. */
  load() {
    if (recall("agent")) this.run(+recall("time") || 0);
  }

  clear() {
    this.job.cancel();
    this.player.pause();
    this.dock.hidden = true;
    fill(this.results);
    for (const name of ["path", "walked", "walker", "goal"]) this.world.viewport.place(name, null);
    this.world.viewport.pins.set("walker", []);
  }

  async run(time = 0) {
    this.clear();
    this.world.route.close();
    fill(this.results, quiet("Walking…"));
    const asked = { agent: this.agent.value, seed: this.seed.value }, { viewport } = this.world;
    const walk = await this.job.call("walks.run", asked).catch(showFailure(this.results));
    this.walk = walk;
    const { coverage, inspection, novelty_mean: novelty, path_length: length, game_seconds: seconds, reached_end: ended } = walk.measures;
    remember(asked);
    this.world.showEnds(walk);
    viewport.place("path", line([...walk.path], "#ffffff", 2, 0.75));
    fill(this.results, valueTable([
      ["Coverage", percent(coverage)], ["Inspection", percent(inspection)], ["Mean novelty", readable(novelty)],
      ["Path length", readable(length)], ["Objects never seen", readable(walk.never_seen)], ["Reached the end", ended ? "yes" : "no"],
    ]), notes(walk.notes));
    this.dock.hidden = false;
    this.player.load(seconds, time);
  }

  #seek(time) {
    const { path, times, moments, boxes, measures } = this.walk, { viewport } = this.world;
    const { next, position } = along(path, times, time);
    const [heading, goal, words] = moments[Math.round(((moments.length - 1) * time) / measures.game_seconds) || 0];
    viewport.pins.set("walker", [{ spot: position, label: "Agent", colour: "#ff4d8d" }]);
    this.#showCone({ spot: position, heading, ...this.walk.view });
    const middle = goal !== null && boxes[goal][0].map((low, axis) => (low + boxes[goal][1][axis]) / 2);
    viewport.place("goal", middle ? group([box(boxes[goal], "#ffd166"), line([...position, ...middle], "#ffd166", 2)]) : null);
    viewport.place("walked", line([...path.subarray(0, 3 * next), ...position], "#ff4d8d", 4));
    this.reason.textContent = words;
  }

  /** One cone is asked for at a time, so that a walk that is playing still gets some. */
  async #showCone(view) {
    const wasAsking = !!this.nextView;
    this.nextView = view;
    if (wasAsking) return;
    try {
      for (let shown = null; shown !== this.nextView; ) {
        shown = this.nextView;
        this.world.viewport.place("walker", fan(await this.job.call("walks.cone", shown), "#ff9d2e"));
      }
    } finally {
      this.nextView = null;
    }
  }
}

export class Unreachable {
  constructor(world) {
    this.world = world;
    this.job = new Newest(world.signal);
    this.toggle = checkbox("Unreachable places", !!recall("access"), () => this.refresh());
    this.results = h("div.list", { id: "access" });
    this.element = section("Access", this.toggle, this.results);
  }

  async refresh() {
    const { viewport, terrain } = this.world, shown = this.toggle.input.checked;
    remember({ access: shown ? 1 : null });
    this.job.cancel();
    viewport.place("unreachable", null);
    fill(this.results, shown && quiet("Looking…"));
    if (!shown) return;
    const { tiles, side, counts, places, start, notes: remarks } = await this.job.call("walks.unreachable", {}).catch(showFailure(this.results));
    viewport.place("unreachable", group(Object.entries(tiles).map(([state, corners]) =>
      Object.assign(terrain.tiles(corners, [...STATE_COLOURS[state], 235], side), { renderOrder: 1 }))));
    this.world.showEnds({ start });
    const kinds = [["floors", "Floors", "unreachable"], ["pits", "Pits", "pit"], ["roofs", "Roofs", "roof"], ["doors", "Doors"], ["objects", "Objects"]];
    fill(this.results, kinds.map(([kind, title, state]) => {
      const heading = [h("span", {}, state && swatch(`rgb(${STATE_COLOURS[state]})`), title), h("span", {}, readable(counts[kind]))];
      const entries = places[kind].map(({ name, at, spot }) => button(`${name} at ${at}`, () => this.world.goTo(spot, name), { title: "Go there" }));
      const rest = counts[kind] - entries.length;
      return h("details.counted", {}, h("summary", {}, heading), h("div.list", {}, entries, rest > 0 && quiet(`And ${readable(rest)} more.`)));
    }), notes(remarks));
  }
}
