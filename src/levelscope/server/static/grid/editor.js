// What the puzzle and dungeon editors share: brushes, resizing, and the panel of answers.
import { recall, remember } from "../address.js";
import { button, h, press, quiet, row, section } from "../dom.js";
import { bind } from "../keys.js";

const DIGITS = [..."1234567890"];
const NAMED_BRUSHES = 12; // Any more show only their icons.
const MILLISECONDS_OF_AIMING = 900; // A pointer that has lain still for longer is not about to click.

/** `drawIcon(context, brush)` draws in a square of side 1. Digits pick the first ten. */
export function palette(brushes, first, drawIcon, onPick, signal) {
  const buttons = brushes.map((brush, index) => {
    const icon = h("canvas", { width: 48, height: 48 });
    const context = icon.getContext("2d");
    context.scale(48, 48);
    drawIcon(context, brush);
    const named = index < NAMED_BRUSHES, words = named && [brush.name, DIGITS[index] && h("kbd", {}, DIGITS[index])];
    return button([icon, words], () => pick(index), { "aria-label": brush.name, title: brush.name, className: named ? "" : "small" });
  });
  const state = { element: section("Brushes", h("div.list.brushes", {}, buttons)) };
  function pick(chosen, quietly = false) {
    if (!brushes[chosen]) return;
    state.brush = brushes[chosen];
    buttons.forEach((each, index) => press(each, index === chosen));
    if (quietly) return;
    remember({ brush: state.brush.name });
    onPick(state.brush);
  }
  bind(signal, DIGITS, "Pick a brush", (index) => pick(index), "1 … 0");
  const recalled = brushes.findIndex(({ name }) => name === recall("brush"));
  pick(recalled < 0 ? first : recalled, true);
  return state;
}

/** The panel of answers. While the hand is at a control, the sections over it keep their heights, so that it stays put. */
export function steadyPanel(...sections) {
  const panel = h("aside.right", {}, sections);
  const holdOver = (control) => {
    const all = [...panel.children], count = all.findIndex((each) => each.contains(control));
    const heights = all.map((each, index) => (index < count ? `${each.getBoundingClientRect().height}px` : ""));
    all.forEach((each, index) => (each.style.height = heights[index]));
  };
  let resting;
  panel.onpointermove = panel.onpointerdown = ({ target }) => {
    holdOver(target.closest("button, a, label, select, summary, textarea"));
    clearTimeout(resting);
    resting = setTimeout(() => holdOver(null), MILLISECONDS_OF_AIMING);
  };
  return panel;
}

/** Buttons that add or take a row or column at each side. `resize` gets the change to width, height, left and top. */
export function sizeControls(resize) {
  const sides = { Left: [1, 0, 1, 0], Right: [1, 0, 0, 0], Top: [0, 1, 0, 1], Bottom: [0, 1, 0, 0] };
  const label = quiet("");
  const rows = Object.entries(sides).map(([side, change]) => h("div.field", {}, h("span", {}, side), row(
    button("−", () => resize(change.map((part) => -part)), { "aria-label": `Shrink ${side.toLowerCase()}` }),
    button("+", () => resize(change), { "aria-label": `Grow ${side.toLowerCase()}` }))));
  /** @param {number[]} size */
  const show = ([width, height]) => (label.textContent = `${width} × ${height}. Drag an edge to resize.`);
  return { element: section("Size", label, rows), show };
}
