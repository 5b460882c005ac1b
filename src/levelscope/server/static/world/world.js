// Any Level in 3D, with its review, isovists, agents and objects.
import { go, recall, remember } from "../address.js";
import { action, button, byId, choice, field, fill, h, numbersIn, onNextFrame, quiet, readable, section } from "../dom.js";
import { bind } from "../keys.js";
import { call, Newest } from "../server.js";
import { Body } from "./body.js";
import { Heatmap, Viewpoint } from "./isovists.js";
import { Learned } from "./learned.js";
import { Objects } from "./objects.js";
import { Overlays } from "./overlays.js";
import { Placing } from "./placing.js";
import { fillProject } from "./reading.js";
import { Review } from "./review.js";
import { Route } from "./route.js";
import { Buildings } from "./settlement.js";
import { Stated } from "./stated.js";
import { Terrain } from "./terrain.js";
import { Tools } from "./tools.js";
import { DECIMALS, Viewport } from "./viewport.js";
import { Unreachable, Walks } from "./walks.js";

const ENDS = { start: { label: "Start", colour: "#3ddc84" }, end: { label: "End", colour: "#ff7b7b" } };
const BODIES_IN_VIEW = 16; // Across, at a place that the user goes to.

/** What settles where a level lies. While it is the same, places in the level stay what they were. */
const frameOf = ({ reading: { scale, up, view } }) => JSON.stringify([scale, up, view, recall("dimension"), recall("centre")]);

export class World {
  #frame = null;

  /** `level` is the OpenLevel that shows it. Call `load` with each reading of it, the first too. */
  constructor(level, opened, signal) {
    this.level = level;
    this.opened = opened;
    this.signal = signal;
    this.metrics = opened.metrics;
    this.reading = level.reading;
    this.loading = new Newest(signal);
    this.understanding = new Newest(signal);
    this.marking = new Newest(signal);
    this.hovering = new Newest(signal);
    this.going = new Newest(signal);
    this.viewport = new Viewport(signal);
    this.terrain = new Terrain(this.viewport, signal);
    this.tools = new Tools(this);
    this.body = new Body(this);
    this.heatmap = new Heatmap(this);
    this.review = new Review(this);
    this.route = new Route(this);
    this.buildings = new Buildings(this);
    this.learned = new Learned(this);
    this.stated = new Stated(this);
    this.viewpoint = new Viewpoint(this);
    this.project = h("section");
    this.readout = h("div.readout", { id: "readout" });
    const elementsOf = (...parts) => parts.map(({ element }) => element);
    this.left = h("aside", {}, this.project, this.#viewControls(), elementsOf(this.tools, this.body, this.heatmap, this.reading));
    this.middle = h("div.middle", {}, h("div.stage", {}, this.viewport.canvas, this.viewport.pins.element, this.readout), this.route.dock);
    this.right = h("aside.right", {}, elementsOf(this.review, this.buildings, this.learned, this.stated, this.viewpoint));
    fill(level.root, this.left, this.middle, this.right);
    const copy = async () => go({ open: await call("files.copy_example", { name: level.name }) });
    fill(byId("actions"), opened.side_file ? level.history.buttons : action("Copy to my folder", copy));
    this.viewport.addEventListener("pick", (/** @type {CustomEvent} */ { detail }) => this.tools.click(detail));
    const hover = onNextFrame(() => this.#hover());
    this.viewport.addEventListener("hover", (/** @type {CustomEvent} */ { detail }) => {
      this.ray = detail;
      hover();
    });
  }

  /** The level is about to be read again. */
  expire() {
    delete this.level.root.dataset.ready;
    this.review.expire();
  }

  /** The camera, the slice and the eye stay where they were in the level, though its cells may have another size. */
  async load(opened) {
    const { viewport, terrain, level } = this, frame = frameOf(opened);
    if (frame === this.#frame) viewport.rememberCamera();
    else if (this.#frame) remember({ camera: null, above: null, eye: null, slice: null, mode: null });
    this.#frame = frame;
    this.opened = opened;
    for (const job of [this.loading, this.marking, this.going, this.overlays?.job, this.unreachable?.job]) job?.cancel();
    this.walks?.clear();
    this.placing?.clear();
    this.slice = recall("slice") ? Math.round((+recall("slice") - opened.corner[1]) / opened.cell_size) : opened.first_slice ?? opened.size[1];
    this.slider.max = opened.size[1];
    this.modes.lastElementChild.textContent = opened.is_side_view ? "Side" : "Top";
    fillProject(this.project, level.name, opened);
    viewport.load(opened);
    terrain.load(opened);
    this.cut();
    for (const part of [this.tools, this.heatmap, this.viewpoint]) part.load();
    await Promise.all([this.#understand(), terrain.complete(), this.loading.call("world.warm", {})]);
    level.root.dataset.ready = level.name;
    await this.#showMarks();
    this.walks.load();
  }

  async #understand() {
    const understood = await this.understanding.call("corrections.understood", {});
    for (const part of [this.body, this.learned, this.stated]) part.show(understood);
  }

  /** All this needs the level's objects, which take a while to find in a world of blocks. */
  async #showMarks() {
    const marks = await this.marking.call("walks.marks", {});
    if (!this.objects) this.#addWalking(marks);
    this.objects.show(marks);
    for (const part of [this.unreachable, this.overlays, this.review]) part.refresh();
  }

  #addWalking({ agents, layout }) {
    this.objects = new Objects(this);
    this.walks = new Walks(this, agents);
    this.unreachable = new Unreachable(this);
    this.placing = new Placing(this);
    this.overlays = new Overlays(this, layout);
    this.heatmap.element.after(this.overlays.element, this.unreachable.element);
    this.middle.append(this.walks.dock);
    this.right.append(this.walks.element, this.objects.element, this.placing.element);
  }

  /** Save tags, a start or an end. On a mesh, the viewpoints are those that the start leads to, so it is read again. */
  async mark(change) {
    if (!this.objects || (change.start && !this.opened.is_blocks)) return this.level.change("marking.mark", change);
    await this.level.history.save("marking.mark", change);
    for (const part of [this.walks, this.placing]) part.clear();
    this.review.expire();
    await this.#understand();
    await this.#showMarks();
  }

  #viewControls() {
    this.modes = choice([["orbit", "Orbit"], ["fly", "Fly"], ["top", "Top"]], null, (mode) => this.viewport.setMode(mode));
    this.sliceLabel = quiet("");
    this.slider = h("input", { type: "range", min: 1, "aria-label": "Height slice", oninput: () => this.cut(+this.slider.value), onchange: () => this.heatmap.rescale() });
    this.viewport.addEventListener("mode", () => {
      this.modes.show(this.viewport.mode);
      this.cut();
    });
    bind(this.signal, ["[", "]"], "Lower or raise the slice", (index) => {
      this.cut(this.slice + 2 * index - 1);
      this.heatmap.rescale();
    });
    const goTo = h("input", { placeholder: "x, y, z", onkeydown: ({ key }) => void (key === "Enter" && this.#goToTyped(goTo.value)) });
    const frame = button("Frame the level", () => this.viewport.frameAll(), { title: "Home" });
    return section("Camera", this.modes, frame, this.sliceLabel, this.slider, field("Go to", goTo), this.terrain.controls);
  }

  cut(height = this.slice) {
    const { size, corner, up, cell_size: cell, first_slice: firstSlice } = this.opened;
    this.slider.value = Math.min(height, size[1]) || size[1];
    this.slice = +this.slider.value;
    const isWhole = this.slice === size[1], below = corner[1] + this.slice * cell;
    this.terrain.setSlice(isWhole ? size[1] + 1000 : this.slice, !isWhole || this.viewport.mode === "fly");
    this.sliceLabel.textContent = isWhole ? "Slice: the whole height" : `Slice: below ${up} ${readable(below)}`;
    remember({ slice: this.slice === (firstSlice ?? size[1]) ? null : [below] }, DECIMALS);
    this.viewport.redraw();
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
    this.heatmap.rescale();
  }

  async #goToTyped(typed) {
    const position = numbersIn(typed).map(Number), { is_map: isMap } = this.opened;
    if (!(position.length === 3 || (isMap && position.length === 2)) || !position.every(Number.isFinite)) {
      throw new Error(isMap ? "A position is the two numbers that the level's editor shows, or x, y, z." : "A position is three numbers: x, y, z.");
    }
    await this.goTo(await call("world.spot", { position }, { signal: this.signal }), `${position}`);
  }

  async #hover() {
    const hit = await this.hovering.call("world.hover", { ...this.ray, ...this.cuts });
    this.viewport.pivot = hit?.spot;
    const parts = hit ? [this.heatmap.describe(hit.tile), this.objects?.at(hit)?.name ?? hit.kind, hit.at] : [];
    this.readout.textContent = parts.filter(Boolean).join(" · ");
  }
}
