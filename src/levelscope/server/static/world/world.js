// Any Level in 3D, with its isovists, agents and objects.
import { go, recall, remember } from "../address.js";
import { button, byId, choice, field, fill, h, onNextFrame, quiet, readable, section } from "../dom.js";
import { bind } from "../keys.js";
import { call, Newest } from "../server.js";
import { Heatmap, Viewpoint } from "./isovists.js";
import { Objects } from "./objects.js";
import { Overlays } from "./overlays.js";
import { Placing } from "./placing.js";
import { levelPicker, Reading } from "./reading.js";
import { Review } from "./review.js";
import { Terrain } from "./terrain.js";
import { Viewport } from "./viewport.js";
import { Unreachable, Walks } from "./walks.js";

const TOOLS = [["see", "See"], ["tag", "Tag"], ["start", "Start"], ["end", "End"]];
const ENDS = { start: { label: "Start", colour: "#3ddc84" }, end: { label: "End", colour: "#ff7b7b" } };
const BODIES_IN_VIEW = 16; // Across, at a place that the user goes to.

export class World {
  /** `level` is the OpenLevel that shows it. */
  constructor(level, opened, signal) {
    this.level = level;
    this.opened = opened;
    this.signal = signal;
    this.metrics = opened.metrics;
    this.hovering = new Newest(signal);
    this.going = new Newest(signal);
    this.viewport = new Viewport(opened, signal);
    this.terrain = new Terrain(opened, this.viewport, signal);
    this.slice = +(recall("slice") ?? opened.first_slice ?? opened.size[1]);
    this.heatmap = new Heatmap(this);
    this.viewpoint = new Viewpoint(this);
    this.readout = h("div.readout", { id: "readout" });
    this.left = h("aside", {}, this.#viewControls(), this.heatmap.element, new Reading(level, opened).element);
    this.middle = h("div.middle", {}, h("div.stage", {}, this.viewport.canvas, this.viewport.pins.element, this.readout));
    this.right = h("aside.right", {}, this.viewpoint.element);
    fill(level.root, this.left, this.middle, this.right);
    this.viewport.frameAtFirst();
    const copy = async () => go({ open: await call("files.copy_example", { name: level.name }) });
    fill(byId("actions"), opened.side_file ? level.history.buttons : button("Copy to my folder", copy));
    this.viewport.addEventListener("pick", (/** @type {CustomEvent} */ { detail }) => this.#pick(detail));
    const hover = onNextFrame(() => this.#hover());
    this.viewport.addEventListener("hover", (/** @type {CustomEvent} */ { detail }) => {
      this.ray = detail;
      hover();
    });
  }

  /** These need the level's objects, which take a while to find in a world of blocks. */
  async addWalking() {
    const marks = await call("walks.marks", {}, { signal: this.signal });
    this.objects = new Objects(this, marks);
    this.walks = new Walks(this, marks.agents);
    this.unreachable = new Unreachable(this);
    this.placing = new Placing(this);
    this.overlays = new Overlays(this, marks.layout);
    this.review = new Review(this);
    this.heatmap.element.after(this.overlays.element, this.unreachable.element);
    this.right.prepend(this.review.element);
    this.middle.append(this.walks.dock);
    this.right.append(this.walks.element, this.objects.element, this.placing.element);
  }

  #viewControls() {
    const { size, corner, up, cell_size: cell, first_slice: firstSlice } = this.opened;
    const modes = choice([["orbit", "Orbit"], ["fly", "Fly"], ["top", this.opened.is_side_view ? "Side" : "Top"]], this.viewport.mode, (mode) => this.viewport.setMode(mode));
    const pickTool = (tool) => tools.show((this.level.tool = tool));
    const tools = choice(TOOLS, this.level.tool, pickTool);
    tools.classList.add("tight");
    const label = quiet(""), slider = h("input", { type: "range", min: 1, max: size[1], value: this.slice, "aria-label": "Height slice" });
    const cut = (this.cut = (height = this.slice) => {
      slider.value = Math.min(height, size[1]) || size[1];
      this.slice = +slider.value;
      const isWhole = this.slice === size[1];
      this.terrain.setSlice(isWhole ? size[1] + 1000 : this.slice, !isWhole || this.viewport.mode === "fly");
      label.textContent = isWhole ? "Slice: the whole height" : `Slice: below ${up} ${readable(corner[1] + this.slice * cell)}`;
      remember({ slice: this.slice === (firstSlice ?? size[1]) ? null : this.slice });
      this.viewport.redraw();
    });
    slider.oninput = () => cut(slider.value);
    slider.onchange = () => this.heatmap.rescale();
    this.viewport.addEventListener("mode", () => {
      modes.show(this.viewport.mode);
      cut();
    });
    bind(this.signal, ["1", "2", "3", "4"], "Tool: see, tag, set the start, set the end", (index) => pickTool(TOOLS[index][0]));
    bind(this.signal, ["[", "]"], "Lower or raise the slice", (index) => {
      cut(this.slice + 2 * index - 1);
      this.heatmap.rescale();
    });
    cut();
    const goTo = h("input", { placeholder: "x, y, z", onkeydown: ({ key }) => void (key === "Enter" && this.#goToTyped(goTo.value)) });
    const frame = button("Frame the level", () => this.viewport.frameAll(), { title: "Home" });
    const picker = levelPicker(this.level.name, this.opened);
    return [picker && section("", picker), section("Camera", modes, frame, label, slider, field("Go to", goTo), this.terrain.controls), section("A click will", tools)];
  }

  /** What is cut away from the level, and so cannot be pointed at. */
  get cuts() {
    return { slice: this.slice, roofs_off: this.terrain.areRoofsOff };
  }

  showEnds(places) {
    for (const [name, look] of Object.entries(ENDS)) {
      if (places[name]) this.viewport.pins.set(name, [{ spot: places[name], ...look }]);
    }
  }

  /** Frame a spot, or a `box` that stands on it, and take off any roof that would hide it. */
  async goTo(spot, label, [low, high] = [spot, spot]) {
    const size = Math.max(...high.map((part, axis) => part - low[axis]));
    this.viewport.pins.set("here", label ? [{ spot, label: `▼ ${label}`, colour: "#ffffff" }] : []);
    this.viewport.frame(spot, Math.max(BODIES_IN_VIEW * this.opened.body_height, 2 * size));
    if (this.opened.is_side_view) return;
    this.cut((await this.going.call("world.roof_over", { spot: [spot[0], high[1], spot[2]], roofs_off: this.terrain.areRoofsOff })) ?? Infinity);
  }

  async #goToTyped(typed) {
    const position = typed.split(/[\s,;()[\]]+/).filter(Boolean).map(Number);
    if (position.length !== 3 || !position.every(Number.isFinite)) throw new Error("A position is three numbers: x, y, z.");
    await this.goTo(await call("world.spot", { position }, { signal: this.signal }), `${position}`);
  }

  marksChanged() {
    this.walks.clear();
    this.placing.clear();
    for (const part of [this.unreachable, this.overlays, this.review]) part.refresh();
  }

  async #pick(ray) {
    const asked = [{ ...ray, ...this.cuts }, { signal: this.signal }], { tool } = this.level;
    if (tool === "see") return this.viewpoint.show(ray);
    if (tool === "tag") return this.objects?.choose(this.objects.at(await call("world.hover", ...asked)));
    // A new start opens the level again. A click that comes meanwhile outlives this view of it, and must still count.
    const ground = await call("world.ground", asked[0], { signal: this.level.signal });
    if (!ground) return;
    if (this.objects && !this.signal.aborted) return this.objects.save({ [tool]: ground });
    await this.level.history.save("marking.mark", { [tool]: ground });
    await this.level.open();
  }

  async #hover() {
    const hit = await this.hovering.call("world.hover", { ...this.ray, ...this.cuts });
    this.viewport.pivot = hit?.spot;
    const parts = hit ? [this.heatmap.describe(hit.tile), this.objects?.at(hit)?.name ?? hit.kind, hit.at] : [];
    this.readout.textContent = parts.filter(Boolean).join(" · ");
  }
}
