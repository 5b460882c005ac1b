// Tagging objects and setting the start and end, which save to the side file; and trying a landmark everywhere.
import { recall, remember } from "../address.js";
import { button, checkbox, counted, field, fill, h, numberInput, press, quiet, row, section, select } from "../dom.js";
import { toast } from "../messages.js";
import { call, Newest, showFailure } from "../server.js";
import { whatIf } from "../whatif.js";
import { box } from "./markers.js";

const MOST_LISTED = 100;
const volume = ({ box: [low, high] }) => low.reduce((product, part, axis) => product * (high[axis] - part + 1), 1);

export class Objects {
  chosen = recall("object");

  constructor(world, marks) {
    this.world = world;
    this.details = h("div.list", { id: "object" });
    this.search = h("input", { type: "search", placeholder: "Find by name, type or tag", "aria-label": "Find an object", oninput: () => this.#list() });
    this.list = h("div.list.scrolling", { id: "objects" });
    this.element = section("Objects", this.details, marks.objects.length > 0 && [this.search, this.list]);
    this.#show(marks);
  }

  /** The smallest object whose bounds hold this place. */
  at(spot) {
    const holds = ({ box: [low, high] }) => spot.every((part, axis) => part >= low[axis] - 1 && part <= high[axis] + 1);
    return this.marks.objects.filter(holds).sort((one, other) => volume(one) - volume(other))[0];
  }

  choose(thing) {
    this.chosen = thing?.name ?? null;
    remember({ object: this.chosen });
    this.#show(this.marks);
    this.details.scrollIntoView({ block: "nearest" });
    if (this.world.overlays.picker.value === "object") this.world.overlays.refresh();
  }

  #list() {
    const wanted = this.search.value.trim().toLowerCase();
    const found = this.marks.objects.filter(({ name, type, tags }) => `${name} ${type} ${tags.join(" ")}`.toLowerCase().includes(wanted));
    fill(this.list, found.slice(0, MOST_LISTED).map((thing) => {
      const [low, high] = thing.box, foot = [(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2];
      const entry = button([h("span", {}, thing.name), h("small", {}, thing.tags.join(", ").replaceAll("_", " "))], () => {
        this.choose(thing);
        this.world.goTo(foot, null, thing.box);
      });
      press(entry, thing.name === this.chosen);
      return entry;
    }), found.length > MOST_LISTED && quiet(`And ${found.length - MOST_LISTED} more.`));
  }

  async save(change) {
    await this.world.saving(call("walks.mark", change));
    toast(`Saved to ${this.world.sideFile}`);
    this.world.marksChanged();
    this.#show(await call("walks.marks", {}, { signal: this.world.signal }));
  }

  #show(marks) {
    const { viewport } = this.world, { objects, tags } = (this.marks = marks);
    const thing = objects.find(({ name }) => name === this.chosen);
    this.world.showEnds(marks);
    this.#list();
    viewport.place("chosen", thing ? box(thing.box, "#ffffff") : null);
    if (!thing) return fill(this.details, quiet(objects.length ? `${counted(objects.length, "object")}. Choose one here, or with the Tag tool.` : "This level has no objects."));
    const boxes = tags.map((tag) => checkbox(tag.replace("_", " "), thing.tags.includes(tag), () => {
      const kept = thing.tags.filter((old) => !tags.includes(old));
      this.save({ tags: { [thing.name]: [...kept, ...tags.filter((_, index) => boxes[index].input.checked)] } }).catch((error) => {
        this.#show(this.marks);
        throw error;
      });
    }));
    fill(this.details, h("b", {}, thing.name), quiet(`Type: ${thing.type}`), boxes,
      button("From where is it seen?", () => this.world.overlays.show("object")));
  }
}

export class WhatIf {
  constructor(world) {
    Object.assign(this, { world, job: new Newest(world.signal) });
    this.measure = select([["coverage", "Coverage"], ["inspection", "Inspection"], ["novelty_mean", "Mean novelty"]]);
    this.grid = numberInput(10, 2, 40);
    this.results = h("div.list", { id: "what-if" });
    const move = () => (world.objects.chosen ? this.#run(world.objects.chosen) : Promise.reject(new Error("Choose an object first.")));
    this.element = section("Where would it help?", field("To raise", this.measure), field("Grid", this.grid),
      row(button("A landmark", () => this.#run(null)), button("This object", move)), this.results);
  }

  clear() {
    this.job.cancel();
    fill(this.results);
    this.world.viewport.place("what if", null);
    this.world.viewport.pins.set("what if", []);
  }

  async #run(move) {
    const { viewport, terrain } = this.world;
    this.clear();
    fill(this.results, quiet("Trying each place…"));
    const result = await this.job.call("walks.what_if", { move, measure: this.measure.value, grid: +this.grid.value }).catch(showFailure(this.results));
    const { parts, colourOf } = whatIf(result, ({ at }) => at, ({ spot }) => button("Go there", () => this.world.goTo(spot)));
    const tiles = terrain.tiles(result.corners, undefined, result.side);
    tiles.paint(colourOf);
    viewport.place("what if", tiles);
    viewport.pins.set("what if", result.best.map(({ spot }, index) => ({ spot, label: `Place ${index + 1}`, colour: "#5fd4bf" })));
    fill(this.results, parts, button("Clear", () => this.clear()));
  }
}
