// The controls for how a level is read and played. Each change opens it again.
import { go, linkTo, recall, recallNumbers, remember } from "../address.js";
import { checkbox, field, fill, h, notes, numbersIn, quiet, refill, savedInput, section, select } from "../dom.js";
import { SIZES } from "./body.js";

const IN_SIDE_FILE = ["scale", "up", "view", "body", "layer"]; // A shipped example has none, and uses the URL.
const recalled = (keys) => Object.fromEntries(keys.filter(recall).map((key) => [key, recall(key)]));
const READING = ["dimension", "floor", "scale", "up", "view"];

export const READING_KEYS = [...READING, ...Object.keys(SIZES), "centre"];
export const recallReading = () => ({ ...recalled(READING), body: recalled(Object.keys(SIZES)) });

/** Fill a section with the way back to the level's project, and to its other maps. */
export function fillProject(element, name, choices) {
  const shown = JSON.stringify([name, choices.project, choices.entries]), { project } = choices;
  if (shown === element.shown) return element;
  const back = project && h("a.good", { href: linkTo({ open: project }) }, "← All levels of ", project.split(/[/:]/).at(-1));
  return Object.assign(refill(element, back, levelPicker(name, choices)), { shown, hidden: !project });
}

/** For a file that holds several levels. */
function levelPicker(name, { entries, joins_entries: joinsEntries }) {
  if (!entries.length) return null;
  const [, file, number] = name.match(/^(.*?)(?:#(\d+))?$/s);
  const options = [...(joinsEntries ? [["", "The whole world"]] : []), ...entries.map((entry, index) => [index + 1, entry])];
  const picker = select(options, number, (picked) => go(picked ? { open: `${file}#${picked}` } : { open: file, as: "world" }));
  picker.setAttribute("aria-label", "Map");
  return picker;
}

/** Its controls last as long as the level is open, and only their values change. */
export class Reading {
  #shown = {};

  constructor(level) {
    this.level = level;
    const chosen = (key, values) => select(values.map((each) => [each, each]), values[0], (picked) => this.change(key, picked));
    const typed = (key, placeholder = "") => savedInput((value) => this.change(key, value), { placeholder });
    this.controls = { dimension: chosen("dimension", ["overworld", "nether", "end"]), up: chosen("up", ["y", "z"]), view: chosen("view", ["above", "side"]), scale: typed("scale"), centre: typed("centre", "0,0") };
    const labels = { dimension: "Dimension", up: "Up axis", view: "Seen from", scale: "Scale", centre: "Middle" };
    this.fields = Object.fromEntries(Object.entries(labels).map(([key, label]) => [key, field(label, this.controls[key])]));
    this.floor = checkbox("Put a floor under it", false, (floor) => this.change("floor", floor ? 1 : null));
    this.part = quiet("");
    this.layers = h("div.list");
    this.notes = h("div.list.spaced");
    const { dimension, up, view, scale, centre } = this.fields;
    this.element = section("Level", h("div.list", {}, dimension, this.floor, up, view, scale, this.layers, this.part, centre), this.notes);
  }

  /** `opened` is what the server says of the level, or only of its choices if it could not be opened. */
  show(opened) {
    const { format, is_blocks: isBlocks, is_whole: isWhole, reading, side_file: sideFile, up } = (this.opened = opened);
    const values = { ...reading, dimension: format === "anvil" ? recall("dimension") ?? "overworld" : undefined, centre: isWhole ? undefined : recall("centre") ?? "" };
    for (const [key, control] of Object.entries(this.controls)) {
      this.fields[key].hidden = values[key] === undefined;
      if (control.show) control.show(values[key] ?? "");
      else if (values[key] && control.value !== values[key]) control.value = values[key];
    }
    this.floor.hidden = !isBlocks || format === "anvil";
    this.floor.input.checked = !!recall("floor");
    Object.assign(this.part, { hidden: isWhole, textContent: `This is part of a larger level. Its middle is an x and a ${up === "z" ? "y" : "z"}.` });
    this.#showLayers((sideFile && reading.layers) || []);
    fill(this.notes, notes(opened.notes ?? []));
  }

  #showLayers(layers) {
    const names = JSON.stringify(layers.map(([name]) => name));
    if (names !== this.#shown.names) {
      this.#shown = { names, boxes: layers.map(([name]) => checkbox(name, false, (solid) => this.change("layer", [name, solid]))) };
      refill(this.layers, layers.length > 0 && quiet("Solid layers"), this.#shown.boxes);
    }
    layers.forEach(([, isSolid], index) => (this.#shown.boxes[index].input.checked = isSolid));
  }

  focus(key) {
    this.controls[key].focus();
  }

  /** A value that the level would not open with is refused, and the view stays. */
  async change(key, value) {
    const isSaved = (each) => this.opened.side_file && IN_SIDE_FILE.includes(each);
    const reading = /** @type {object} */ (Object.fromEntries(Object.entries(recallReading()).filter(([each]) => !isSaved(each))));
    const asked = { name: this.level.name, reading, centre: recallNumbers("centre") };
    if (key === "centre") value = (asked.centre = value ? numbersIn(value) : null)?.join() ?? null;
    else if (key === "layer") asked.layer = value;
    else if (key === "body") reading.body = Object.fromEntries(Object.entries({ ...reading.body, ...value }).filter(([, size]) => size !== null));
    else if (value === null) delete reading[key];
    else reading[key] = value = `${value}`.replaceAll(" ", "").replace(",", ".") || "1";
    const kept = isSaved(key) ? { [key]: null } : key === "body" ? value : { [key]: value };
    try {
      await this.level.change("reading.change", asked, () => remember(kept));
    } catch (error) {
      this.show(this.opened);
      throw error;
    }
  }
}
