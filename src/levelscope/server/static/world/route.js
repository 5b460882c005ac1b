// The route from the start to the end, played as a moving body.
import { recall, remember } from "../address.js";
import { button, capital, checkbox, fill, h, row } from "../dom.js";
import { Player } from "../player.js";
import { block } from "./markers.js";

const COLOUR = "#ff4d8d";

/** Where a `path` of x, y, z is at a time, and the number of the point that it comes to `next`. */
export function along(path, times, time) {
  const next = Math.max(times.findIndex((at) => at >= time), 1), share = (time - times[next - 1]) / (times[next] - times[next - 1]) || 0;
  return { next, position: [0, 1, 2].map((axis) => path[3 * next - 3 + axis] * (1 - share) + (path[3 * next + axis] ?? 0) * share) };
}

export class Route {
  constructor(world) {
    this.world = world;
    this.step = h("p", { id: "step" });
    this.player = new Player((time) => this.#seek(time), world.signal);
    this.player.slider.setAttribute("aria-label", "How far along the route");
    this.follows = checkbox("Follow", false, (follows) => follows && world.goTo(this.body.position.toArray()));
    this.dock = h("div.dock.play", { hidden: true }, row(this.step, this.follows, button("Close", () => this.close())), this.player.element);
  }

  /** `route` is the review's, or none. One that was on show stays so. */
  load(route) {
    this.route = route;
    if (route && recall("route")) this.#open(this.player.playing ? this.player.time : +recall("time") || 0);
    else this.close();
  }

  play() {
    this.world.walks.clear();
    remember({ route: 1, agent: null, time: null });
    this.#open(0);
    this.player.play();
  }

  close() {
    if (recall("route")) remember({ route: null, time: null });
    this.player.pause();
    this.dock.hidden = true;
    this.world.viewport.place("player", null);
    this.world.viewport.pins.set("player", []);
  }

  #open(time) {
    const { body: [width, height], times } = this.route;
    this.world.viewport.place("player", (this.body = block(width, height, COLOUR)));
    this.dock.hidden = false;
    this.player.load(times.at(-1), time);
  }

  #seek(time) {
    if (!this.body.parent) return; // The level is being read again.
    const { path, times, steps, body } = this.route, { viewport } = this.world, { position } = along(path, times, time);
    const last = steps.findLastIndex((step) => step.time <= time);
    this.body.position.fromArray(position);
    viewport.pins.set("player", [{ spot: [position[0], position[1] + body[1], position[2]], label: "Player", colour: COLOUR }]);
    if (this.follows.input.checked) viewport.centreOn(position);
    viewport.redraw();
    fill(this.step, last < 0 ? "From the start." : `${last + 1}. ${capital(steps[last].words)}.`);
  }
}
