// A box of cells, which can be moved, copied and cleared. The clipboard is shared by the studio's tabs.
import { recallNumbers, remember } from "../address.js";
import { clamp } from "../dom.js";
import { bind } from "../keys.js";

const CLIPBOARD = "levelscope clipboard";

export class Selection {
  box = null; // Its left column, top row, width and height.

  constructor(board, signal) {
    this.board = board;
    const recalled = recallNumbers("selection");
    if (recalled?.length === 4 && recalled.every(Number.isInteger)) this.#select(recalled);
    // With no box, or with words selected on the page, the keys are the browser's.
    const withBox = (act) => () => !!this.box && getSelection().isCollapsed && void act();
    bind(signal, ["Ctrl+A"], "Select the whole level", () => this.#select([0, 0, ...board.size]));
    bind(signal, ["Ctrl+C"], "Copy the selection", withBox(() => this.#copy()));
    bind(signal, ["Ctrl+X"], "Cut the selection", withBox(() => this.#cut()));
    bind(signal, ["Ctrl+V"], "Paste at the pointer", () => void this.#paste());
    bind(signal, ["Delete", "Backspace"], "Clear the selected cells", withBox(() => this.#erase()), "Delete");
    bind(signal, ["Escape"], "Select nothing", withBox(() => this.drop()));
  }

  #select(box) {
    this.box = box;
    if (box) this.board.tools.pick("select");
    remember({ selection: box });
    this.board.redraw();
  }

  drop() {
    if (this.box) this.#select(null);
  }

  holds([x, y]) {
    const [left, top, width, height] = this.box ?? [];
    return x >= left && y >= top && x < left + width && y < top + height;
  }

  #copy() {
    localStorage.setItem(CLIPBOARD, JSON.stringify({ ...this.board.editor.level, box: this.box }));
  }

  #cut() {
    this.#copy();
    this.#erase();
  }

  #erase() {
    if (this.board.mayEdit()) this.board.editor.change("stamp", { box: this.box, to: null });
  }

  async #paste() {
    const clip = JSON.parse(localStorage.getItem(CLIPBOARD)), { editor, hovered } = this.board;
    if (!clip) throw new Error("Nothing has been copied yet. Select some cells, and press Ctrl+C.");
    if (clip.game !== editor.level.game) throw new Error(`Those cells are from a ${clip.game} level, and this is a ${editor.level.game} level.`);
    if (!this.board.mayEdit()) return;
    const to = hovered ?? this.box?.slice(0, 2) ?? [0, 0];
    this.#select([...to, ...to.map((start, axis) => Math.min(clip.box[2 + axis], this.board.size[axis] - start))]);
    await editor.change("stamp", { box: clip.box, to, source: clip.text });
  }

  /** The gesture that a press on `cell` starts: a drag of the box, or else a new box. */
  grab(cell, copies) {
    return this.holds(cell) ? this.#dragging(cell, copies) : this.#framing(cell);
  }

  #framing(pressed) {
    const inside = (cell) => cell.map((part, axis) => clamp(part, 0, this.board.size[axis] - 1)), first = inside(pressed);
    const move = (cell) => {
      const last = inside(cell);
      this.box = [...first.map((part, axis) => Math.min(part, last[axis])), ...first.map((part, axis) => Math.abs(part - last[axis]) + 1)];
    };
    this.box = null;
    if (`${first}` === `${pressed}`) move(first);
    return { move, end: () => this.#select(this.box) };
  }

  #dragging(pressed, copies) {
    const { box, board: { editor, size } } = this, source = copies ? editor.level.text : null;
    let corner = null;
    const stamp = (done) => editor.change("stamp", { box, to: corner, source }, done);
    const move = (cell) => {
      corner = cell.map((part, axis) => clamp(box[axis] + part - pressed[axis], 0, Math.max(size[axis] - box[2 + axis], 0)));
      this.box = [...corner, ...box.slice(2)];
      stamp(false);
    };
    const end = () => {
      if (corner) stamp(true);
      this.#select(this.box);
    };
    return { move, end };
  }

  draw(context, scale) {
    if (!this.box) return;
    Object.assign(context, { fillStyle: "#5fd4bf30", strokeStyle: "#10131a", lineWidth: 2 / scale, lineCap: "butt" });
    context.fillRect(...this.box);
    context.strokeRect(...this.box);
    context.strokeStyle = "#fff";
    context.setLineDash([6 / scale, 4 / scale]);
    context.strokeRect(...this.box);
    context.setLineDash([]);
  }
}
