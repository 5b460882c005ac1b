// "Where would it help?": a landmark or an object is tried all over the level, and can be put at the best places.
import { action, button, field, fill, h, numberInput, quiet, row, section, select } from "../dom.js";
import { toast } from "../messages.js";
import { Newest, showFailure } from "../server.js";
import { whatIf } from "../whatif.js";

export class Placing {
  constructor(world) {
    this.world = world;
    this.job = new Newest(world.signal);
    this.measure = select([["coverage", "Coverage"], ["inspection", "Inspection"], ["novelty_mean", "Mean novelty"]]);
    this.grid = numberInput(world.opened.is_blocks ? 5 : 10, 2, 40);
    this.results = h("div.list", { id: "what-if" });
    const move = () => (world.objects.chosen ? this.#run(world.objects.chosen) : Promise.reject(new Error("Choose an object first.")));
    this.element = section("Where would it help?", field("To raise", this.measure), field("Grid", this.grid),
      row(button("A landmark", () => this.#run(null)), !world.opened.is_blocks && button("This object", move)), this.results);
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
    fill(this.results, quiet("Trying each place…"), button("Stop", () => this.clear()));
    const result = await this.job.call("walks.what_if", { move, measure: this.measure.value, grid: this.grid.value }).catch(showFailure(this.results));
    const actions = ({ at, spot }) => h("div.list", {}, button("Go there", () => this.world.goTo(spot)), action("Put it there", () => this.#put(at, move, result)));
    const { parts, colourOf } = whatIf(result, ({ words }) => words, actions);
    const tiles = terrain.tiles(result.corners, undefined, result.side);
    tiles.paint(colourOf);
    viewport.place("what if", tiles);
    viewport.pins.set("what if", result.best.map(({ spot }, index) => ({ spot, label: `Place ${index + 1}`, colour: "#5fd4bf" })));
    fill(this.results, parts, button("Clear", () => this.clear()));
    viewport.frameAll();
    this.element.scrollIntoView({ block: "nearest" });
  }

  async #put(at, move, { size, taken_as_landmarks: tags }) {
    const { level } = this.world, names = Object.keys(tags);
    await level.change("marking.put", { at, move, size, tags }, () => this.clear());
    if (names.length) toast(`Tagged as landmarks, as the trials took them to be: ${names.join(", ")}`);
  }
}
