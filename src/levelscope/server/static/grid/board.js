// A canvas that shows a grid, with panning, zooming and strokes. The puzzle and dungeon editors both draw on it.
import { recallNumbers, remember } from "../address.js";
import { clamp, contextOf, h, onNextFrame } from "../dom.js";
import { bind, describe, held } from "../keys.js";
import { cellsBetween, Tools } from "./tools.js";

const MARGIN = 28;

export class Board {
  size = [1, 1];
  hovered = null;
  follow = null; // While set, {centre, cells}: the place in the middle and how many cells show across.

  /**
   * `draw(context)` works in cells. `onStroke(cells, {erase, done})` gets the whole stroke so far.
   * `contents()` gives rows of values that are equal where cells hold the same.
   */
  constructor({ draw, onStroke, contents, onHover = () => {}, signal }) {
    Object.assign(this, { draw, onStroke, contents, onHover, tools: new Tools(signal) });
    this.canvas = h("canvas", { id: "board", "aria-label": "The level" });
    this.readout = h("div.readout");
    this.element = h("div.stage", {}, this.canvas, this.readout);
    [this.zoom, this.panX, this.panY] = recallNumbers("camera") ?? [1, 0, 0];
    const resizing = new ResizeObserver(this.redraw);
    resizing.observe(this.canvas);
    signal.addEventListener("abort", () => resizing.disconnect());
    this.#listen();
    bind(signal, ["Space"], "Hold and drag to pan", () => !this.follow);
    bind(signal, ["F"], "Fit the level in the window", () => this.#move(1, 0, 0));
    describe(signal, "Wheel", "Zoom");
    describe(signal, "Right button", "Erase");
  }

  /** Pixels to a cell, and where cell 0, 0 starts. */
  get layout() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const fitted = Math.min((width - 2 * MARGIN) / this.size[0], (height - 2 * MARGIN) / this.size[1], 72) * this.zoom;
    const scale = Math.max(this.follow ? Math.min(width, height) / this.follow.cells : fitted, 0.5);
    const [x, y] = this.follow?.centre ?? [this.size[0] / 2 + this.panX, this.size[1] / 2 + this.panY];
    const whole = scale > 4 ? Math.floor(scale) : scale; // Whole pixels leave no seams between cells.
    return { scale: whole, left: Math.round(width / 2 - x * whole), top: Math.round(height / 2 - y * whole) };
  }

  redraw = onNextFrame(() => {
    const context = contextOf(this.canvas);
    const { scale, left, top } = this.layout;
    this.canvas.dataset.layout = [scale, left, top];
    context.translate(left, top);
    context.scale(scale, scale);
    this.draw(context, scale);
    if (this.hovered && !this.follow) {
      Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 / scale });
      context.strokeRect(...this.hovered, 1, 1);
    }
  });

  #move(zoom, panX, panY) {
    Object.assign(this, { zoom, panX, panY });
    clearTimeout(this.remembering);
    this.remembering = setTimeout(() => this.canvas.isConnected && remember({ camera: [zoom, panX, panY] }), 150);
    this.redraw();
  }

  #placeOf({ offsetX, offsetY }) {
    const { scale, left, top } = this.layout;
    return [(offsetX - left) / scale, (offsetY - top) / scale];
  }

  #inside = ([x, y]) => x >= 0 && y >= 0 && x < this.size[0] && y < this.size[1];

  #hover(cell) {
    if (`${cell}` === `${this.hovered}`) return;
    this.hovered = cell;
    this.onHover(cell);
    this.redraw();
  }

  #listen() {
    let stroke = null, panning = false;
    const { canvas } = this;
    const send = (done) => {
      const cells = this.tools.cells(stroke.cells, ([x, y]) => stroke.before[y]?.[x]).filter(this.#inside);
      stroke.hasShown ||= cells.length > 0;
      if (stroke.hasShown) this.onStroke(cells, { erase: stroke.erase, done });
    };
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      document.activeElement?.blur();
      canvas.setPointerCapture(event.pointerId);
      panning = held.has("Space") || event.button === 1;
      if (panning) return;
      stroke = { cells: [this.#placeOf(event).map(Math.floor)], erase: event.button === 2, before: this.contents() };
      send(false);
    };
    canvas.onpointermove = (event) => {
      const { scale } = this.layout, cell = this.#placeOf(event).map(Math.floor);
      if (panning) return this.#move(this.zoom, this.panX - event.movementX / scale, this.panY - event.movementY / scale);
      this.#hover(this.#inside(cell) ? cell : null);
      const more = stroke ? cellsBetween(stroke.cells.at(-1), cell) : [];
      if (more.length) {
        stroke.cells.push(...more);
        send(false);
      }
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      if (stroke) send(true);
      [stroke, panning] = [null, false];
    };
    canvas.onpointerleave = () => this.#hover(null);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const before = this.#placeOf(event);
      this.zoom = clamp(this.zoom * Math.exp(-event.deltaY / 500), 0.3, 24);
      const after = this.#placeOf(event);
      this.#move(this.zoom, this.panX + before[0] - after[0], this.panY + before[1] - after[1]);
    }, { passive: false });
  }
}
