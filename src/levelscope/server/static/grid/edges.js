// Dragging an edge or a corner of the level to resize it.
import { drawLabel } from "../dom.js";

const [REACH, GRIP_GAP, GRIP_LENGTH] = [18, 8, 28]; // In pixels, outside the level.

export class Edges {
  #outline = null; // While dragging: the left, top, right and bottom that the level would have.

  constructor(board) {
    this.board = board;
  }

  /** For x and y, -1 or 1 for the edge that a place is just outside of, or else 0. Null if it is beside none. */
  #sidesAt(place) {
    const { size, layout } = this.board, reach = REACH / layout.scale;
    if (place.some((part, axis) => part < -reach || part > size[axis] + reach)) return null;
    const sides = place.map((part, axis) => (part < 0 ? -1 : part >= size[axis] ? 1 : 0));
    return sides.some(Boolean) ? sides : null;
  }

  cursorAt(place) {
    const [x, y] = this.#sidesAt(place) ?? [];
    if (x && y) return x === y ? "nwse-resize" : "nesw-resize";
    return x ? "ew-resize" : y ? "ns-resize" : null;
  }

  /** The gesture that a press at this place starts, if it is on an edge. */
  grab(pressed) {
    const sides = this.#sidesAt(pressed), { size, editor, selection } = this.board;
    if (!sides) return null;
    const outline = (this.#outline = [0, 0, ...size]);
    const drag = (place) => sides.forEach((side, axis) => {
      const by = Math.round(place[axis] - pressed[axis]);
      if (side < 0) outline[axis] = Math.min(by, size[axis] - 1);
      if (side > 0) outline[2 + axis] = Math.max(size[axis] + by, 1);
    });
    const end = () => {
      const [left, top, right, bottom] = outline, change = [right - left - size[0], bottom - top - size[1], -left, -top];
      this.#outline = null;
      if (!change.some(Boolean)) return;
      selection.drop();
      editor.change("resize", { change });
    };
    return { drag, end };
  }

  draw(context, scale) {
    const [left, top, right, bottom] = this.#outline ?? [0, 0, ...this.board.size];
    const [gap, half, x, y] = [GRIP_GAP / scale, GRIP_LENGTH / 2 / scale, (left + right) / 2, (top + bottom) / 2];
    Object.assign(context, { strokeStyle: this.#outline ? "#5fd4bf" : "#5a6377", lineWidth: 4 / scale, lineCap: "round" });
    context.beginPath();
    for (const edge of [left - gap, right + gap]) context.rect(edge, y - half, 0, 2 * half);
    for (const edge of [top - gap, bottom + gap]) context.rect(x - half, edge, 2 * half, 0);
    context.stroke();
    if (!this.#outline) return;
    context.lineWidth = 2 / scale;
    context.strokeRect(left, top, right - left, bottom - top);
    context.fillStyle = "#10131ae0";
    context.fillRect(x - 44 / scale, y - 14 / scale, 88 / scale, 28 / scale);
    drawLabel(context, `${right - left} × ${bottom - top}`, [x, y], 15 / scale, "#fff");
  }
}
