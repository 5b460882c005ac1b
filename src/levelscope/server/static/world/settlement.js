// A settlement of blocks: the table of its buildings, and its light and roads.
import { button, capital, counted, h, quiet, readable, refill, section, swatch } from "../dom.js";
import { COLOURS, findingEntry } from "../findings.js";
import { colourAt, legend, VIRIDIS } from "../ramps.js";
import { box, group, line, showingThrough } from "./markers.js";

const BRIGHTEST = 15;
const [DARK, ROAD] = [[255, 40, 90, 220], [255, 224, 102, 230]];
const HEADS = ["", "Floor", "Way in", "Out of reach", "Dark", "On a road"];

export class Buildings {
  constructor(world) {
    this.world = world;
    this.list = h("div.list.scrolling", { id: "buildings" });
    this.about = h("div.list", { id: "building" });
    this.element = section("Buildings", h("div.building.quiet", {}, HEADS.map((head) => h("span", {}, head))), this.list, this.about);
    this.element.hidden = true;
  }

  show(buildings) {
    const cell = (words, isBad, tone = "warning") => h("span", { className: isBad ? `toned ${tone}` : "" }, words);
    const answer = (value, tone) => cell({ true: "yes", false: "no", null: "?" }[value], value === false, tone);
    const area = (blocks) => cell(blocks === null ? "?" : readable(blocks), blocks > 0);
    this.element.hidden = !buildings.length;
    refill(this.about, quiet("Floors are in blocks. Click a building to frame it."));
    refill(this.list, buildings.map((one, index) => button(
      [h("b", {}, `B${index + 1}`), cell(readable(one.floor)), answer(one.can_be_entered, "fault"), area(one.unreachable_floor), area(one.dark_floor), answer(one.is_on_road)],
      () => this.#frame(one, `B${index + 1}`), { className: "building", title: "Go there" })));
  }

  /** Its roof comes off, down to the floor at its way in. */
  #frame({ spot, box: bounds, defects, why_unknown: why }, label) {
    const { world } = this, words = [...defects, ...(why ? [`not all is known, as ${why}`] : [])];
    world.viewport.place("building", box(bounds, "#ffffff"));
    refill(this.about, h("b", {}, label), words.map((one) => h("p", {}, `${capital(one)}.`)), !words.length && quiet("Nothing was found wrong with it."));
    return world.goTo([(bounds[0][0] + bounds[1][0]) / 2, spot[1], (bounds[0][2] + bounds[1][2]) / 2], label, [bounds[0], [bounds[1][0], spot[1], bounds[1][2]]]);
  }
}

// Each of these draws an overlay, and gives the words that go with it.

export function showLight({ terrain, viewport }, { corners, values, dark }) {
  const tiles = Object.assign(terrain.tiles(corners), { renderOrder: 1 });
  tiles.paint((tile) => [...colourAt(VIRIDIS, values[tile], 0, BRIGHTEST), 215]);
  viewport.place("overlay", group([tiles, showingThrough(terrain.tiles(dark, DARK))]));
  return [legend(VIRIDIS, 0, BRIGHTEST, ["dark", "bright"]), h("p", {}, "The light from blocks, as at night."),
    h("p.quiet", {}, swatch(`rgb(${DARK.slice(0, 3)})`), `Monsters can spawn on ${counted(dark.length / 3, "block")} of floor indoors.`)];
}

export function showRoads(world, { corners, gaps, off_road: offRoad }) {
  if (!corners.length) return quiet("No road was found. If it has roads, name their blocks as “roads” in the side file.");
  const tiles = Object.assign(world.terrain.tiles(corners, ROAD), { renderOrder: 1 }), labelOf = (index) => `G${index + 1}`;
  world.viewport.place("overlay", group([tiles, ...gaps.map(({ ends }) => line(ends.flat(), "#ff2850", 5))]));
  world.viewport.pins.set("overlay", [
    ...gaps.map(({ spot }, index) => ({ spot, label: labelOf(index), colour: COLOURS.warning })),
    ...offRoad.map((spot) => ({ spot, label: "No path", colour: COLOURS.warning })),
  ]);
  return [h("p.quiet", {}, swatch(`rgb(${ROAD.slice(0, 3)})`), `${counted(corners.length / 3, "block")} of road, with ${counted(gaps.length, "gap")}.`),
    gaps.map(({ words, spot }, index) => findingEntry({ message: `${words}.`, severity: "warning", label: labelOf(index) }, () => world.goTo(spot)))];
}
