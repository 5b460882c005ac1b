// What a click in the level does.
import { choice, field, fill, h, quiet, section, select } from "../dom.js";
import { bind } from "../keys.js";
import { call, Newest } from "../server.js";
import { group, showingThrough } from "./markers.js";

const TOOLS = [["see", "See"], ["tag", "Tag"], ["start", "Start"], ["end", "End"], ["link", "Link"], ["solid", "Solid"]];
const [SHADE, DOT] = [[0, 0, 0, 120], [255, 40, 40, 255]];

export class Tools {
  tool = "see";
  #from = null; // The first end of a link.

  constructor(world) {
    this.world = world;
    this.tilesJob = new Newest(world.signal);
    this.buttons = choice(TOOLS, this.tool, (tool) => this.pick(tool));
    this.buttons.className = "tools";
    this.buttons.lastElementChild.hidden = !world.opened.has_tiles;
    this.kind = select([["jump", "A jump"], ["lift", "A lift"], ["teleport", "A teleport"]], "jump");
    this.help = h("div.list");
    this.element = section("A click will", this.buttons, this.help);
    const count = TOOLS.length - (world.opened.has_tiles ? 0 : 1);
    bind(world.signal, [..."123456".slice(0, count)], "Tool: see, tag, set the start, set the end, draw a link, make a tile solid", (index) => this.pick(TOOLS[index][0]));
  }

  pick(tool) {
    this.buttons.show((this.tool = tool));
    this.#begin(null);
    this.element.scrollIntoView({ block: "nearest" });
    fill(this.help,
      tool === "link" && [field("Kind", this.kind), quiet("Click where it begins, and then where it leads.")],
      tool === "solid" && quiet("Click a tile to make it solid, or open, wherever the map uses it. Solid ones have a red dot."));
    return this.load();
  }

  /** For a level that has been read. */
  async load() {
    const { viewport, terrain } = this.world;
    this.tilesJob.cancel();
    if (this.tool !== "solid") return viewport.place("solid tiles", null);
    const { corners, side } = await this.tilesJob.call("tiles.solid", {});
    const dots = corners.map((part, at) => (at % 3 === 3 - viewport.downAxis ? part : part + side / 4));
    viewport.place("solid tiles", group([terrain.tiles(corners, SHADE, side), terrain.tiles(dots, DOT, side / 2)].map(showingThrough)));
  }

  async click(ray) {
    const { world, tool } = this, asked = [{ ...ray, ...world.cuts }, { signal: world.signal }];
    if (tool === "see") return world.viewpoint.lookAt(ray);
    if (tool === "tag") return world.objects?.choose(world.objects.at(await call("world.hover", ...asked)));
    if (tool === "solid") return world.level.change("tiles.flip", ray);
    const ground = await call("world.ground", ...asked), start = this.#from;
    if (!ground) return;
    if (tool !== "link") return world.mark({ [tool]: ground });
    this.#begin(start ? null : ground);
    if (start) await world.level.change("corrections.add_link", { kind: this.kind.value, start, end: ground });
  }

  #begin(from) {
    const { viewport } = this.world;
    this.#from = from;
    viewport.pins.set("link", from ? [{ spot: viewport.toCells(from), label: "From here", colour: "#ffffff" }] : []);
  }
}
