// The heatmap of a metric, and one viewpoint's isovist.
import { recall, recallNumbers, remember } from "../address.js";
import { button, field, fill, h, notes, quiet, readable, refill, row, section, select, swatch, valueTable } from "../dom.js";
import { bind } from "../keys.js";
import { colourAt, extremes, legend, usualRange, VIRIDIS } from "../ramps.js";
import { Newest, showFailure } from "../server.js";
import { group } from "./markers.js";
import { DECIMALS } from "./viewport.js";

const UNMEASURED = [0, 0, 0, 0];

export class Heatmap {
  #range = [0, 1];

  constructor(world) {
    this.world = world;
    this.job = new Newest(world.signal);
    this.scale = h("div");
    this.about = h("div.list");
    this.extremes = extremes((tile, label) => world.goTo([0.5, 0, 0.5].map((half, axis) => this.floors[3 * tile + axis] + half), label));
    const options = [["", "None"], ...Object.entries(world.metrics).map(([key, { title }]) => [key, title])];
    this.picker = select(options, recall("metric"), (key) => this.show(key));
    this.element = section("Heatmap", field("Metric", this.picker), this.scale, this.extremes, this.about);
  }

  /** For a level that has been read. */
  load() {
    this.job.cancel();
    this.started = this.complete = false;
    this.tiles = this.values = this.measured = null;
    this.show(this.picker.value);
  }

  show(metric) {
    this.metric = metric;
    remember({ metric });
    if (metric && !this.started) this.#measure();
    if (!metric && !this.complete) {
      this.job.cancel();
      this.started = false;
    }
    this.#paint();
  }

  /** Each round measures more places. Every tile shows its own value, or else the nearest of the last round's. */
  async #measure() {
    this.started = true;
    await this.job.call("world.heatmap", {}, ({ floors, indices, values, nearest }) => {
      if (floors) {
        const count = floors.length / 3;
        this.world.viewport.place("heatmap", (this.tiles = this.world.terrain.tiles(floors)));
        this.values = Object.fromEntries(Object.keys(this.world.metrics).map((key) => [key, new Float32Array(count).fill(NaN)]));
        this.floors = floors;
        this.source = new Int32Array(count).map((_, tile) => tile);
        this.measured = [];
      }
      if (nearest) this.source = nearest;
      indices?.forEach((tile, at) => {
        for (const key in values) this.values[key][tile] = values[key][at];
        this.source[tile] = tile;
        this.measured.push(tile);
      });
      this.#paint();
    }).catch(showFailure(this.about));
    this.complete = true;
    this.#paint();
  }

  #paint() {
    if (this.tiles) this.tiles.visible = !!this.metric;
    this.world.viewport.redraw();
    const values = this.values?.[this.metric], known = values ? this.measured.filter((tile) => !Number.isNaN(values[tile])) : [];
    this.extremes.show(values, known);
    this.scale.hidden = !known.length;
    this.about.hidden = !this.metric;
    if (!this.metric || !this.measured?.length) return fill(this.about, quiet("Measuring…"));
    // The colours suit what the slice shows.
    const shown = known.filter((tile) => this.floors[3 * tile + 1] <= this.world.slice), scaled = shown.length ? shown : known;
    this.#range = usualRange(values, scaled);
    this.tiles.paint((tile) => {
      const value = values[this.source[tile]];
      return Number.isNaN(value) ? UNMEASURED : colourAt(VIRIDIS, value, ...this.#range);
    });
    const count = `${readable(this.measured.length)} of ${readable(this.floors.length / 3)} places measured${this.complete ? "." : "…"}`;
    fill(this.scale, legend(VIRIDIS, ...this.#range, ["lowest 1%", "highest 1%"]));
    fill(this.about, h("p", {}, this.world.metrics[this.metric].meaning), h("p.quiet", { id: "measured" }, count),
      scaled.length < known.length && notes(["The colours suit the floors under the slice. Lowest and Highest are of all floors."]));
  }

  rescale() {
    this.#paint();
  }

  /** Words for the value on a tile. */
  describe(tile) {
    if (!this.metric || !this.values || tile === null) return null;
    const near = this.source[tile] === tile ? "" : "≈ ";
    return `${this.world.metrics[this.metric].title} ${near}${readable(this.values[this.metric][this.source[tile]])}`;
  }
}

export class Viewpoint {
  constructor(world) {
    this.world = world;
    this.job = new Newest(world.signal);
    this.details = h("div.list", { id: "viewpoint" });
    this.element = section("Viewpoint", this.details);
    bind(world.signal, ["L"], "Look out from the viewpoint", () => this.lookOut());
    bind(world.signal, ["Escape"], "Clear the viewpoint", () => this.clear());
    world.viewport.addEventListener("mode", () => this.#showOverlay(this.walls));
  }

  /** For a level that has been read. The eye stays where the URL has it. */
  load() {
    const eye = recallNumbers("eye");
    if (eye?.length !== 3) return this.clear();
    this.#showOverlay((this.walls = null));
    return this.#show({ cell: this.world.viewport.toCells(eye).map((part) => part - 0.5) });
  }

  async lookAt(ray) {
    await this.#show(ray);
    if (!this.eye) return;
    remember({ eye: this.world.viewport.toUnits(this.eye) }, DECIMALS);
    requestAnimationFrame(() => this.element.scrollIntoView({ block: "nearest" })); // It needs the page's layout.
  }

  /** `where` is a ray from the camera, or a cell. */
  async #show(where) {
    const { viewport, terrain, metrics, cuts } = this.world;
    const view = await this.job.call("world.view", { ...where, ...cuts });
    if (!view) return this.clear();
    this.eye = view.cell.map((part) => part + 0.5);
    const reached = Object.assign(terrain.tiles(view.reached, [60, 150, 255, 200]), { renderOrder: 1 });
    this.overlay = group([terrain.tiles(view.floors, [255, 214, 102, 110]), reached]);
    viewport.place("isovist", this.overlay);
    this.#showOverlay((this.walls = view.walls));
    refill(this.details,
      h("b", {}, `Eye at ${view.at}`),
      valueTable(Object.entries(metrics).map(([key, { title, meaning }]) => [title, readable(view.metrics[key]), meaning])),
      h("p.quiet", {}, swatch("#f0a03c"), "blocks in view ", swatch("#ffd666"), "places in view"),
      h("p.quiet", {}, swatch("#3c96ff"), "a short walk away"),
      row(button("Look out", () => this.lookOut()), button("Clear", () => this.clear())));
  }

  /** With no walls, the level is shown as it is. */
  #showOverlay(walls) {
    this.world.terrain.highlight(walls);
    if (this.overlay) this.overlay.visible = !!walls;
    this.world.viewport.pins.set("eye", walls ? [{ spot: this.eye, label: "Eye", colour: "#ffffff" }] : []);
  }

  lookOut() {
    if (!this.eye) return;
    this.world.cut(Infinity);
    this.world.viewport.lookFrom(this.eye);
    this.#showOverlay(null); // From the eye itself, everything in sight would be lit.
  }

  clear() {
    this.job.cancel();
    this.eye = this.walls = null;
    remember({ eye: null });
    this.#showOverlay(null);
    this.world.viewport.place("isovist", null);
    fill(this.details, quiet("Click anywhere in the level to see what a player sees from there."));
  }
}
