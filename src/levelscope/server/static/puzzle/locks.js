// The cells that variations must keep. They are in the URL, as runs along each row.
import { recall, remember } from "../address.js";
import { rectangle } from "../grid/tools.js";

const MOST_IN_A_RUN = 1000;

export class Locks {
  #cells = new Map();

  constructor(board, onChange) {
    this.board = board;
    this.onChange = onChange;
    for (const [, x, y, length] of (recall("locks") ?? "").matchAll(/(\d+)\.(\d+)\.(\d+)/g)) {
      for (const cell of rectangle([+x, +y], [+x + Math.min(+length, MOST_IN_A_RUN) - 1, +y])) this.#cells.set(`${cell}`, cell);
    }
  }

  get cells() {
    return [...this.#cells.values()].filter((cell) => cell.every((part, axis) => part >= 0 && part < this.board.size[axis]));
  }

  set(cells) {
    this.#cells = new Map(cells.map((cell) => [`${cell}`, cell]));
    const has = (x, y) => this.#cells.has(`${x},${y}`), lengthFrom = (x, y) => (has(x, y) ? 1 + lengthFrom(x + 1, y) : 0);
    remember({ locks: cells.filter(([x, y]) => x >= 0 && y >= 0 && !(x && has(x - 1, y))).map(([x, y]) => `${x}.${y}.${lengthFrom(x, y)}`).join("-") });
    this.onChange();
    this.board.redraw();
  }

  /** They stay on their tiles when the level grows or shrinks at its left or top. */
  shift([across, down]) {
    this.set(this.cells.map(([x, y]) => [x + across, y + down]));
  }

  /** A drag locks a box. From a locked cell, or with the right button, it unlocks one. */
  grab(pressed, unlocks) {
    const before = this.cells, locks = !unlocks && !this.#cells.has(`${pressed}`);
    const move = (cell) => {
      const box = rectangle(pressed, cell), inBox = new Set(box.map(String));
      this.#cells = new Map([...before.filter((one) => !inBox.has(`${one}`)), ...(locks ? box : [])].map((one) => [`${one}`, one]));
    };
    move(pressed);
    return { move, end: () => this.set(this.cells) };
  }

  draw(context, scale) {
    const { cells } = this, has = (x, y) => this.#cells.has(`${x},${y}`), outline = new Path2D(), hatching = new Path2D();
    context.fillStyle = "#ffd16638";
    for (const [x, y] of cells) {
      context.fillRect(x, y, 1, 1);
      for (const [from, to] of [[[0, 0.5], [0.5, 0]], [[0, 1], [1, 0]], [[0.5, 1], [1, 0.5]]]) {
        hatching.moveTo(x + from[0], y + from[1]);
        hatching.lineTo(x + to[0], y + to[1]);
      }
      for (const side of [0, 1]) {
        if (!has(x + 2 * side - 1, y)) outline.rect(x + side, y, 0, 1);
        if (!has(x, y + 2 * side - 1)) outline.rect(x, y + side, 1, 0);
      }
    }
    for (const [path, strokeStyle, pixels] of /** @type {const} */ ([[hatching, "#10131a50", 1.5], [outline, "#10131a", 5], [outline, "#ffd166", 2]])) {
      Object.assign(context, { strokeStyle, lineWidth: pixels / scale, lineJoin: "round" });
      context.stroke(path);
    }
  }
}
