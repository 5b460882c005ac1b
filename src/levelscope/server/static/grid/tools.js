// The tools. Each that draws turns the pointer's path into the cells that it paints.
import { choice, quiet, section } from "../dom.js";
import { bind } from "../keys.js";

/** The cells after `from`, up to `to`. Each touches the last by a side, as a snake's segments must. */
export function cellsBetween([x, y], [toX, toY]) {
  const [wide, high] = [Math.abs(toX - x), Math.abs(toY - y)], cells = [];
  for (let across = 0, down = 0; across < wide || down < high;) {
    if ((across + 0.5) * high <= (down + 0.5) * wide) across++;
    else down++;
    cells.push([x + across * Math.sign(toX - x), y + down * Math.sign(toY - y)]);
  }
  return cells;
}

export function rectangle(from, to) {
  const [columns, rows] = [0, 1].map((axis) => Array.from({ length: Math.abs(to[axis] - from[axis]) + 1 }, (_, index) => Math.min(from[axis], to[axis]) + index));
  return rows.flatMap((y) => columns.map((x) => [x, y]));
}

/** `contentOf(cell)` is undefined outside the level. */
function flood(start, contentOf) {
  const content = contentOf(start), found = new Map(content === undefined ? [] : [[`${start}`, start]]);
  for (const [x, y] of found.values()) {
    for (const next of [[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]]) if (contentOf(next) === content) found.set(`${next}`, next);
  }
  return [...found.values()];
}

const TOOLS = {
  pen: { label: "Pen", key: "B", cells: (path) => path },
  line: { label: "Line", key: "L", cells: (path) => [path[0], ...cellsBetween(path[0], path.at(-1))] },
  rectangle: { label: "Rect", key: "U", cells: (path) => rectangle(path[0], path.at(-1)) },
  fill: { label: "Fill", key: "K", cells: (path, contentOf) => flood(path[0], contentOf) },
  select: { label: "Select", key: "S" },
};

export class Tools {
  name = "pen";

  constructor(signal, onPick) {
    const names = Object.keys(TOOLS);
    this.onPick = onPick;
    this.buttons = choice(names.map((name) => [name, TOOLS[name].label]), this.name, (name) => this.pick(name));
    this.buttons.classList.add("tight", "fitted");
    names.forEach((name, index) => (this.buttons.children[index].title = `${name} (${TOOLS[name].key})`));
    bind(signal, names.map((name) => TOOLS[name].key), "Tool: pen, line, rectangle, fill, select", (index) => this.pick(names[index]));
    this.advice = quiet("Drag a box around some cells. Drag the box to move them, or hold Ctrl to copy them. Ctrl+C and Ctrl+V also work between levels.");
    this.advice.hidden = true;
    this.element = section("Tool", this.buttons, this.advice);
  }

  pick(name) {
    this.name = name;
    this.buttons.show(name);
    this.advice.hidden = name !== "select";
    this.onPick(name);
  }

  /** Whoever picks a brush means to paint. */
  pickOneThatDraws() {
    if (!TOOLS[this.name].cells) this.pick("pen");
  }

  cells(path, contentOf) {
    return TOOLS[this.name].cells(path, contentOf);
  }
}
