// Building the page. Strings become text nodes, never markup, so names from files stay text.

let pressed = null; // What the pointer is held down on.
let hasActed = false; // The last click was on an `action`.
const heldBack = new Map();

export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") element.setAttribute(key, value);
    else element[key] = value;
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  heldBack.delete(element);
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** As `fill`, for a panel that changes by itself. It waits for a click that has begun in it, which would else be lost. */
export function refill(element, ...children) {
  if (element.contains(pressed)) heldBack.set(element, children);
  else fill(element, ...children);
  return element;
}

function release() {
  pressed = null;
  setTimeout(() => [...heldBack].forEach(([element, children]) => refill(element, ...children))); // After the click.
}

addEventListener("pointerdown", ({ target }) => (pressed = target), { capture: true });
for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, release, { capture: true });

/** A button that saves or starts something. It takes no click until `act` has finished, and a double click counts once. */
export function action(label, act, properties = {}) {
  let isBusy = false;
  return button(label, async () => {
    hasActed = true;
    if (isBusy) return;
    isBusy = true;
    try {
      await act();
    } finally {
      isBusy = false;
    }
  }, properties);
}

// The rest of a double click is dropped wherever it lands, as another control may have taken the action's place.
function dropRestOfAction(event) {
  hasActed &&= event.detail > 1;
  if (!hasActed) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["mousedown", "click"]) addEventListener(type, dropRestOfAction, { capture: true });

export const byId = (id) => document.getElementById(id);
export const button = (label, onclick, properties = {}) => h("button", { type: "button", onclick, ...properties }, label);
export const section = (title, ...children) => h("section", {}, title && h("h2", {}, title), ...children);
export const row = (...children) => h("div.row", {}, ...children);
export const quiet = (text) => h("p.quiet", {}, text);
/** The library's notes on an answer: what it guessed, left out or doubts. */
export const notes = (texts) => [...new Set(texts)].map((text) => h("p.note", {}, text));
export const press = (element, isOn) => element.setAttribute("aria-pressed", isOn);

export function field(label, control) {
  control.setAttribute("aria-label", label);
  return h("label.field", {}, h("span", {}, label), control);
}

export function checkbox(label, checked, onchange) {
  const input = h("input", { type: "checkbox", checked, onchange: () => onchange(input.checked) });
  return Object.assign(h("label.check", {}, input, label), { input });
}

/** `options` are [value, label] pairs. `onchange` gets the value that was chosen. */
export function select(options, value, onchange) {
  const element = h("select", {}, options.map(([key, label]) => h("option", { value: key }, label)));
  if (options.some(([key]) => `${key}` === `${value}`)) element.value = value;
  element.onchange = () => {
    element.blur(); // Or the arrow keys would change it again.
    onchange?.(element.value);
  };
  return element;
}

/**
 * A text box for a value that is saved as it is entered. `show` gives it the value as it now is, but never
 * takes away what is being typed or saved. If `save` fails, the box goes back to that value.
 */
export function savedInput(save, properties = {}) {
  let [value, isTyped, saving] = ["", false, 0];
  const input = h("input", { ...properties, oninput: () => (isTyped = true) });
  const show = (now = value) => {
    value = `${now}`;
    if (isTyped || saving || input.value === value) return;
    const isSelected = document.activeElement === input && input.selectionEnd - input.selectionStart === input.value.length;
    input.value = value;
    if (isSelected) input.select();
  };
  input.onchange = async () => {
    [isTyped, saving] = [false, saving + 1];
    try {
      await save(input.value.trim()).finally(() => saving--);
    } catch (error) {
      show();
      throw error;
    }
  };
  input.onblur = () => {
    if (!isTyped) return;
    isTyped = false; // What was typed came to no change.
    show();
  };
  return Object.assign(input, { show });
}

/** The numbers in some text such as `3, 0 12`. */
export const numbersIn = (text) => text.split(/[\s,;()[\]]+/).filter(Boolean);

export const numberInput = (value, min, max, properties = {}) => h("input", { type: "number", value, min, max, ...properties });

/** A row of buttons of which one is on. */
export function choice(options, value, onchange) {
  const buttons = options.map(([key, label]) => button(label, () => onchange(key)));
  const show = (chosen) => buttons.forEach((each, index) => press(each, options[index][0] === chosen));
  show(value);
  return Object.assign(row(buttons), { show });
}

export function swatch(colour) {
  const element = h("span.swatch");
  element.style.background = colour;
  return element;
}

/** `rows` are [name, value, explanation]. */
export const valueTable = (rows) =>
  h("table.values", {}, rows.map(([name, value, title = ""]) => h("tr", { title }, h("td", {}, name), h("td", {}, value))));

export function readable(value) {
  if (value === null || value === undefined || Number.isNaN(value)) return "–";
  return value.toLocaleString("en", Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const percent = (share) => (share === null ? "–" : `${Math.round(100 * share)}%`);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A function that calls `draw` at most once a frame. */
export function onNextFrame(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}

/** Match a canvas to its size on screen, and give a context that draws in CSS pixels. */
export function contextOf(canvas) {
  const scale = devicePixelRatio, context = canvas.getContext("2d");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((length) => Math.round(length * scale));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.reset();
  context.scale(scale, scale);
  return context;
}

/** Bold text around a place on a canvas. `size` is in the context's own units. */
export function drawLabel(context, text, place, size, colour) {
  const [x, y] = place;
  context.save();
  context.translate(x, y);
  context.scale(size / 40, size / 40); // Browsers round tiny font sizes.
  Object.assign(context, { font: "700 40px system-ui", textAlign: "center", textBaseline: "middle", fillStyle: colour });
  context.fillText(text, 0, 0);
  context.restore();
}
