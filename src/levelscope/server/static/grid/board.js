// A canvas that shows a grid, with panning, zooming and the editing gestures. The puzzle and dungeon editors both draw on it.
import { recallNumbers, remember } from "../address.js";
import { clamp, contextOf, h, onNextFrame } from "../dom.js";
import { bind, describe, held } from "../keys.js";
import { toast } from "../messages.js";
import { Edges } from "./edges.js";
import { drawPins } from "./pins.js";
import { Selection } from "./selection.js";
import { cellsBetween, Tools } from "./tools.js";

const MARGIN = 28;
const LEAST_SCALE_OF_A_VISIT = 14; // Pixels to a cell.

export class Board {
  size = [1, 1];
  hovered = null;
  follow = null; // While set, {centre, cells}: the place in the middle and how many cells show across.

  /**
   * The `editor` has the `level`, as its game and text, its `brush` and `eraser`, and whether it `isPlaying`.
   * Its `draw(context, scale)` works in cells, its `pins` go over that, and `contents()` gives rows of values that are equal where cells hold
   * the same. `change(action, params, done)` makes an edit, or only shows it until it is done. While it has an
   * `ownGesture(cell, isRightButton)`, that takes the place of the tools.
   */
  constructor(editor, signal) {
    this.editor = editor;
    this.canvas = h("canvas", { id: "board", "aria-label": "The level" });
    this.readout = h("div.readout");
    this.outcome = h("div.outcome", { id: "outcome", role: "status" }); // How a play ended.
    this.element = h("div.stage", {}, this.canvas, this.readout, this.outcome);
    this.tools = new Tools(signal, (name) => name !== "select" && this.selection.drop());
    this.selection = new Selection(this, signal);
    this.edges = new Edges(this);
    [this.zoom, this.panX, this.panY] = recallNumbers("camera") ?? [1, 0, 0];
    const resizing = new ResizeObserver(this.redraw);
    resizing.observe(this.canvas);
    signal.addEventListener("abort", () => resizing.disconnect());
    this.#listen();
    bind(signal, ["Space"], "Hold and drag to pan", () => !this.follow);
    bind(signal, ["F"], "Fit the level in the window", () => this.#move(1, 0, 0));
    describe(signal, "Wheel", "Zoom");
    describe(signal, "Right button", "Erase");
    describe(signal, "Drag an edge", "Resize the level");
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
    this.editor.draw(context, scale);
    if (this.#showsTools) this.edges.draw(context, scale);
    if (!this.editor.isPlaying) this.selection.draw(context, scale);
    this.canvas.dataset.pins = drawPins(context, scale, this.editor.pins).join(" ");
    if (this.hovered && !this.follow) {
      Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 / scale });
      context.strokeRect(...this.hovered, 1, 1);
    }
  });

  #move(zoom, panX, panY) {
    this.zoom = zoom;
    this.panX = panX;
    this.panY = panY;
    clearTimeout(this.remembering);
    this.remembering = setTimeout(() => this.canvas.isConnected && remember({ camera: [zoom, panX, panY] }), 150);
    this.redraw();
  }

  /** Bring a cell into view, near enough to be seen. */
  goTo([x, y]) {
    const { scale, left, top } = this.layout, { clientWidth: width, clientHeight: height } = this.canvas;
    const isInView = [[left + x * scale, width], [top + y * scale, height]].every(([at, length]) => at >= MARGIN && at + scale <= length);
    if (isInView && scale >= LEAST_SCALE_OF_A_VISIT) return this.redraw();
    this.#move(this.zoom * Math.max(LEAST_SCALE_OF_A_VISIT / scale, 1), x + 0.5 - this.size[0] / 2, y + 0.5 - this.size[1] / 2);
  }

  get #showsTools() {
    return !this.editor.isPlaying && !this.editor.ownGesture;
  }

  mayEdit() {
    if (this.editor.isPlaying) toast("You are playing. Press P to edit.");
    return !this.editor.isPlaying;
  }

  #placeOf({ offsetX, offsetY }) {
    const { scale, left, top } = this.layout;
    return [(offsetX - left) / scale, (offsetY - top) / scale];
  }

  /** @param {number[]} cell */
  #inside = ([x, y]) => x >= 0 && y >= 0 && x < this.size[0] && y < this.size[1];

  #hover(cell) {
    if (`${cell}` === `${this.hovered}`) return;
    this.hovered = cell;
    this.editor.hover(cell);
    this.redraw();
  }

  #stroke(first, erases) {
    const path = [first], before = this.editor.contents(), brush = (erases ? this.editor.eraser : this.editor.brush).name;
    const isScored = !erases && this.editor.hasScoreAt?.(first); // Asked now, as the first preview takes the scores down.
    let hasShown = false;
    const send = (done) => {
      const cells = this.tools.cells(path, ([x, y]) => before[y]?.[x]).filter(this.#inside);
      hasShown ||= cells.length > 0;
      if (hasShown) this.editor.change("paint", { brush, cells, ...(isScored && cells.length === 1 && { as_scored: true }) }, done);
    };
    const move = (cell) => {
      path.push(...cellsBetween(path.at(-1), cell));
      send(false);
    };
    send(false);
    return { move, end: () => send(true) };
  }

  /** A gesture may have `drag(place, event)` for each motion of the pointer, `move(cell)` for each new cell, and `end()`. */
  #gestureFor(event) {
    const place = this.#placeOf(event), cell = place.map(Math.floor);
    if (held.has("Space") || event.button === 1) {
      const drag = (_, { movementX, movementY }) => this.#move(this.zoom, this.panX - movementX / this.layout.scale, this.panY - movementY / this.layout.scale);
      return { drag };
    }
    if (this.editor.ownGesture) return this.editor.ownGesture(cell, event.button === 2);
    if (!this.mayEdit()) return null;
    if (event.button === 2) return this.#stroke(cell, true);
    const copies = event.ctrlKey || event.metaKey || event.altKey;
    return this.edges.grab(place) ?? (this.tools.name === "select" ? this.selection.grab(cell, copies) : this.#stroke(cell, false));
  }

  #cursorAt(place) {
    if (!this.#showsTools) return "";
    return this.edges.cursorAt(place) ?? (this.selection.holds(place) ? "move" : "");
  }

  #listen() {
    let gesture = null, lastCell;
    const { canvas } = this;
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
      getSelection().removeAllRanges();
      canvas.setPointerCapture(event.pointerId);
      lastCell = this.#placeOf(event).map(Math.floor);
      gesture = this.#gestureFor(event);
      this.redraw();
    };
    canvas.onpointermove = (event) => {
      const place = this.#placeOf(event), cell = place.map(Math.floor);
      this.#hover(this.#inside(cell) ? cell : null);
      if (!gesture) return void (canvas.style.cursor = this.#cursorAt(place));
      gesture.drag?.(place, event);
      if (`${cell}` !== `${lastCell}`) gesture.move?.((lastCell = cell));
      this.redraw();
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      gesture?.end?.();
      gesture = null;
      this.redraw();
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
