// The world view: any Level in 3D, with its isovists, agents and objects.
import { linkTo, recall, recallNumbers, remember } from "../address.js";
import { button, byId, checkbox, choice, field, fill, h, onNextFrame, quiet, readable, section, select } from "../dom.js";
import { bind } from "../keys.js";
import { call, connection, Newest, watch } from "../server.js";
import { Heatmap, Viewpoint } from "./isovists.js";
import { marker } from "./markers.js";
import { Objects, WhatIf } from "./objects.js";
import { Terrain } from "./terrain.js";
import { Viewport } from "./viewport.js";
import { Unreachable, Walks } from "./walks.js";

const TOOLS = [["see", "See"], ["tag", "Tag"], ["start", "Start"], ["end", "End"]];
const END_COLOURS = { start: "#3ddc84", end: "#ff5252" };
function reopen(changes = {}) {
  remember(changes);
  dispatchEvent(new Event("hashchange"));
}

export async function show(root, name, signal) {
  fill(root, h("div.failure.quiet", {}, "Reading the level…"));
  const reading = { dimension: recall("dimension") ?? "overworld", floor: !!recall("floor"), up: recall("up"), scale: +recall("scale") || null };
  const opened = await call("world.open", { name, centre: recallNumbers("centre"), ...reading }, { signal });
  const world = new World(root, name, opened, signal);
  await call("world.warm", {}, { signal });
  root.dataset.ready = name;
  await world.addWalking();
}

class World {
  tool = "see";

  constructor(root, name, opened, signal) {
    Object.assign(this, { opened, signal, metrics: opened.metrics, sideFile: opened.side_file, hovering: new Newest(signal) });
    this.terrain = new Terrain(opened);
    this.viewport = new Viewport(opened.size, opened.focus, signal);
    this.viewport.place("terrain", this.terrain.group);
    this.slice = +(recall("slice") ?? opened.size[1]);
    this.heatmap = new Heatmap(this);
    this.viewpoint = new Viewpoint(this);
    this.readout = h("div.readout", { id: "readout" });
    this.left = h("aside", {}, this.#viewControls(), this.heatmap.element);
    this.middle = h("div.middle", {}, h("div.stage", {}, this.viewport.canvas, this.readout));
    this.right = h("aside.right", {}, this.viewpoint.element);
    delete root.dataset.ready;
    fill(root, this.left, this.middle, this.right);
    if (!this.sideFile) {
      const copy = async () => (location.hash = linkTo({ open: await call("files.copy_example", { name }) }));
      fill(byId("actions"), button("Copy to my folder", copy));
    }
    this.viewport.addEventListener("pick", ({ detail }) => this.#pick(detail));
    const hover = onNextFrame(() => this.#hover());
    this.viewport.addEventListener("hover", ({ detail }) => {
      this.ray = detail;
      hover();
    });
    for (const file of Object.keys(opened.versions)) {
      watch(file, signal, () => opened.versions[file], async (version) => {
        await this.lastSave;
        if (version !== opened.versions[file]) reopen();
      });
    }
    connection.addEventListener("restored", () => reopen(), { signal });
  }

  /** These need the level's objects, which take a while to find in a world of blocks. */
  async addWalking() {
    const marks = await call("walks.marks", {}, { signal: this.signal });
    this.objects = new Objects(this, marks);
    this.walks = new Walks(this, marks.agents);
    this.unreachable = new Unreachable(this);
    this.whatIf = !this.opened.is_blocks && new WhatIf(this);
    this.left.append(this.unreachable.element, this.#levelControls());
    this.middle.append(this.walks.dock);
    this.right.append(this.walks.element, this.objects.element, this.whatIf.element ?? "");
  }

  #viewControls() {
    const { size, corner, cell_size: cell } = this.opened;
    const modes = choice([["orbit", "Orbit"], ["fly", "Fly"], ["top", "Top"]], this.viewport.mode, (mode) => this.viewport.setMode(mode));
    const pickTool = (tool) => tools.show((this.tool = tool));
    const tools = choice(TOOLS, this.tool, pickTool);
    tools.classList.add("tight");
    const label = quiet(""), slider = h("input", { type: "range", min: 1, max: size[1], value: this.slice, "aria-label": "Height slice" });
    const cut = (height = this.slice) => {
      slider.value = height;
      this.slice = +slider.value;
      const isWhole = this.slice === size[1];
      this.terrain.setSlice(isWhole ? size[1] + 1000 : this.slice, !isWhole || this.viewport.mode === "fly");
      label.textContent = isWhole ? "Slice: the whole height" : `Slice: below y ${readable(corner[1] + this.slice * cell)}`;
      remember({ slice: isWhole ? null : this.slice });
      this.viewport.redraw();
    };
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
    return [section("Camera", modes, label, slider), section("A click will", tools)];
  }

  /** The options for reading this kind of level. Each opens it again. */
  #levelControls() {
    const { format, is_blocks: isBlocks, is_whole: isWhole, notes } = this.opened;
    const afresh = { camera: null, above: null, eye: null, slice: null };
    const typed = (key, placeholder) => h("input", { value: recall(key) ?? "", placeholder, onchange: ({ target }) => reopen({ ...afresh, [key]: target.value.replaceAll(" ", "") }) });
    const chosen = (key, values) => select(values.map((value) => [value, value]), recall(key), (value) => reopen({ ...afresh, [key]: value }));
    return section("Level",
      format === "anvil" && field("Dimension", chosen("dimension", ["overworld", "nether", "end"])),
      isBlocks && format !== "anvil" && checkbox("Put a floor under it", !!recall("floor"), (floor) => reopen({ ...afresh, floor: floor ? 1 : null })),
      !isBlocks && [field("Up axis", chosen("up", ["y", "z"])), field("Scale", typed("scale", "1"))],
      !isWhole && [quiet("This is part of a larger level."), field("Middle x,z", typed("centre", "0,0"))],
      notes.map(quiet));
  }

  showEnds(places) {
    for (const [name, colour] of Object.entries(END_COLOURS)) {
      if (places[name]) this.viewport.place(name, marker(places[name], colour, this.viewport.span));
    }
  }

  /** Note the side file's new version before the watcher can take our own save for someone else's. */
  saving(save) {
    this.lastSave = save.then((version) => (this.opened.versions[this.sideFile] = version), () => {});
    return save;
  }

  marksChanged() {
    this.walks.clear();
    if (this.whatIf) this.whatIf.clear();
    this.unreachable.refresh();
  }

  async #pick(ray) {
    if (this.tool === "see") return this.viewpoint.show(ray);
    const hit = await call("world.hover", { ...ray, slice: this.slice }, { signal: this.signal });
    if (this.tool === "tag") this.objects?.choose(hit && this.objects.at(hit.spot));
    else if (hit) await this.objects?.save({ [this.tool]: hit.floor });
  }

  async #hover() {
    const hit = await this.hovering.call("world.hover", { ...this.ray, slice: this.slice });
    const parts = hit ? [this.heatmap.describe(hit.tile), this.objects?.at(hit.spot)?.name ?? hit.kind, hit.at] : [];
    this.readout.textContent = parts.filter(Boolean).join(" · ");
  }
}
