// Tagging objects and setting the start and end, which save to the side file; and trying a landmark everywhere.
import { button, checkbox, field, fill, h, numberInput, quiet, row, section, select } from "../dom.js";
import { toast } from "../messages.js";
import { call, Newest, showFailure } from "../server.js";
import { whatIf } from "../whatif.js";
import { box, group, marker } from "./markers.js";

const volume = ({ box: [low, high] }) => low.reduce((product, part, axis) => product * (high[axis] - part + 1), 1);

export class Objects {
  chosen = null;

  constructor(world, marks) {
    this.world = world;
    this.details = h("div.list", { id: "object" });
    this.element = section("Objects", this.details);
    this.#show(marks);
  }

  /** The smallest object whose bounds hold this place. */
  at(spot) {
    const holds = ({ box: [low, high] }) => spot.every((part, axis) => part >= low[axis] - 1 && part <= high[axis] + 1);
    return this.marks.objects.filter(holds).sort((one, other) => volume(one) - volume(other))[0];
  }

  choose(thing) {
    this.chosen = thing?.name ?? null;
    this.#show(this.marks);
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
    viewport.place("chosen", thing ? box(thing.box, "#ffffff") : null);
    if (!thing) return fill(this.details, quiet(objects.length ? `${objects.length} objects. Use the Tag tool, and click one.` : "This level has no objects."));
    const boxes = tags.map((tag) => checkbox(tag.replace("_", " "), thing.tags.includes(tag), () => {
      const kept = thing.tags.filter((old) => !tags.includes(old));
      this.save({ tags: { [thing.name]: [...kept, ...tags.filter((_, index) => boxes[index].input.checked)] } }).catch((error) => {
        this.#show(this.marks);
        throw error;
      });
    }));
    fill(this.details, h("b", {}, thing.name), quiet(`Type: ${thing.type}`), boxes);
  }
}

export class WhatIf {
  constructor(world) {
    Object.assign(this, { world, job: new Newest(world.signal) });
    this.measure = select([["coverage", "Coverage"], ["inspection", "Inspection"], ["novelty_mean", "Mean novelty"]]);
    this.grid = numberInput(10, 2, 40);
    this.results = h("div.list", { id: "what-if" });
    const move = () => (world.objects.chosen ? this.#run(world.objects.chosen) : Promise.reject(new Error("Choose an object with the Tag tool first.")));
    this.element = section("Where would it help?", field("To raise", this.measure), field("Grid", this.grid),
      row(button("A landmark", () => this.#run(null)), button("This object", move)), this.results);
  }

  clear() {
    this.job.cancel();
    fill(this.results);
    this.world.viewport.place("what if", null);
  }

  async #run(move) {
    const { viewport, terrain } = this.world;
    this.clear();
    fill(this.results, quiet("Trying each place…"));
    const result = await this.job.call("walks.what_if", { move, measure: this.measure.value, grid: +this.grid.value }).catch(showFailure(this.results));
    const { parts, colourOf } = whatIf(result, ({ at }) => at), tiles = terrain.tiles(result.corners, undefined, result.side);
    tiles.paint(colourOf);
    viewport.place("what if", group([tiles, ...result.best.map(({ spot }) => marker(spot, "#ffd166", viewport.span))]));
    fill(this.results, parts, button("Clear", () => this.clear()));
  }
}
