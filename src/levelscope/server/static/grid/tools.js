// The drawing tools. Each turns the pointer's path into the cells that it paints.
import { choice, section } from "../dom.js";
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

function rectangle(from, to) {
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
};

export class Tools {
  name = "pen";

  constructor(signal) {
    const names = Object.keys(TOOLS), pick = (name) => buttons.show((this.name = name));
    const buttons = choice(names.map((name) => [name, TOOLS[name].label]), this.name, pick);
    buttons.classList.add("tight");
    names.forEach((name, index) => (buttons.children[index].title = `${name} (${TOOLS[name].key})`));
    bind(signal, names.map((name) => TOOLS[name].key), "Tool: pen, line, rectangle, fill", (index) => pick(names[index]));
    this.element = section("Tool", buttons);
  }

  cells(path, contentOf) {
    return TOOLS[this.name].cells(path, contentOf);
  }
}
