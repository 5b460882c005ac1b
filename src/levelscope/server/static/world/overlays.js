// Layout measures, viewsheds, and the light and roads of a settlement, drawn over the floors.
import { recall, remember } from "../address.js";
import { field, fill, h, notes, quiet, section, select, swatch } from "../dom.js";
import { colourAt, extremes, legend, usualRange, VIRIDIS } from "../ramps.js";
import { Newest, showFailure } from "../server.js";
import { showLight, showRoads } from "./settlement.js";

const VIEWSHEDS = { end: "Sight of the end", start: "Sight of the start", object: "Sight of the object" };
const OF_BLOCKS = { light: "Light", roads: "Roads" };
const [IN_VIEW, HIDDEN] = [[255, 200, 40, 140], [30, 36, 60, 130]];
const titleOf = (key) => key[0].toUpperCase() + key.slice(1).replace("_hh", "").replace("_", " ");

export class Overlays {
  /** `meanings` says what each layout measure is. */
  constructor(world, meanings) {
    this.world = world;
    this.meanings = meanings;
    this.job = new Newest(world.signal);
    this.about = h("div.list", { id: "overlay" });
    const options = [["", "None"], ...Object.entries(world.opened.is_blocks ? OF_BLOCKS : {}), ...Object.entries(VIEWSHEDS), ...Object.keys(meanings).map((key) => [key, titleOf(key)])];
    this.picker = select(options, recall("overlay"), () => this.refresh());
    this.element = section("Sight and layout", field("Overlay", this.picker), this.about);
  }

  show(key) {
    this.picker.value = key;
    return this.refresh();
  }

  async refresh() {
    const { world } = this, key = this.picker.value, target = key === "object" ? world.objects.chosen : key;
    remember({ overlay: key });
    this.job.cancel();
    world.viewport.place("overlay", null);
    world.viewport.pins.set("overlay", []);
    fill(this.about, key && quiet(target ? "Measuring…" : "Choose an object in the list."));
    if (!target) return;
    if (key in OF_BLOCKS) return fill(this.about, (key === "light" ? showLight : showRoads)(world, await this.job.call(`settlements.${key}`, {}).catch(showFailure(this.about))));
    const asked = key in VIEWSHEDS ? this.job.call("answers.viewshed", { target }) : this.job.call("answers.layout", { measure: key });
    const { corners, side, values, summary, notes: remarks } = await asked.catch(showFailure(this.about));
    const tiles = Object.assign(world.terrain.tiles(corners, undefined, side), { renderOrder: 1 });
    world.viewport.place("overlay", tiles);
    if (key in VIEWSHEDS) {
      tiles.paint((tile) => (values[tile] ? IN_VIEW : HIDDEN));
      return fill(this.about, h("p.quiet", {}, swatch(`rgb(${IN_VIEW.slice(0, 3)})`), "sees it"), h("p", {}, summary));
    }
    const known = [...values.keys()].filter((tile) => !Number.isNaN(values[tile])), range = usualRange(values, known);
    tiles.paint((tile) => (Number.isNaN(values[tile]) ? [0, 0, 0, 0] : colourAt(VIRIDIS, values[tile], ...range)));
    const goTo = (tile, label) => world.goTo([corners[3 * tile] + side / 2, corners[3 * tile + 1], corners[3 * tile + 2] + side / 2], label);
    const ends = extremes(goTo);
    ends.show(values, known);
    fill(this.about, known.length > 0 && [legend(VIRIDIS, ...range, ["lowest 1%", "highest 1%"]), ends], h("p", {}, this.meanings[key]), notes(remarks));
  }
}
