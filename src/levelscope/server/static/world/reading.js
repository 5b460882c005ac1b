// The controls for how a level is read and played. Each change opens it again.
import { go, recall, recallNumbers, remember } from "../address.js";
import { checkbox, field, fill, h, notes, quiet, section, select } from "../dom.js";

const IN_SIDE_FILE = ["scale", "up", "view", "jump_height", "jump_distance", "layer"]; // A shipped example has none, and uses the URL.
const KEEP_THE_SHAPE = ["jump_height", "jump_distance", "layer"];
const AFRESH = { camera: null, above: null, eye: null, slice: null, mode: null };

export const recallReading = () => Object.fromEntries(["dimension", "floor", ...IN_SIDE_FILE].filter(recall).map((key) => [key, recall(key)]));

/** For a file that holds several levels. */
export function levelPicker(name, { entries, joins_entries: joinsEntries }) {
  if (!entries.length) return null;
  const [, file, number] = name.match(/^(.*?)(?:#(\d+))?$/s);
  const options = [...(joinsEntries ? [["", "The whole world"]] : []), ...entries.map((entry, index) => [index + 1, entry])];
  const picker = select(options, number, (picked) => go({ open: picked ? `${file}#${picked}` : file }));
  picker.setAttribute("aria-label", "Map");
  return picker;
}

export class Reading {
  /** `opened` is what the server says of the level, or only of its choices if it could not be opened. */
  constructor(level, opened) {
    this.level = level;
    this.opened = opened;
    this.controls = h("div.list");
    this.element = section("Level", !opened.size && levelPicker(level.name, opened), this.controls, notes(opened.notes ?? []));
    this.#show();
  }

  #show() {
    const { format, is_blocks: isBlocks, is_whole: isWhole, reading, side_file: sideFile, up } = this.opened;
    const typed = (key, value, placeholder = "") => h("input", { value, placeholder, onchange: ({ target }) => this.#change(key, target.value.replaceAll(" ", "")) });
    const chosen = (key, values, value) => select(values.map((each) => [each, each]), value, (picked) => this.#change(key, picked));
    const layers = (sideFile && reading.layers) || [];
    fill(this.controls,
      format === "anvil" && field("Dimension", chosen("dimension", ["overworld", "nether", "end"], recall("dimension"))),
      isBlocks && format !== "anvil" && checkbox("Put a floor under it", !!recall("floor"), (floor) => this.#change("floor", floor ? 1 : null)),
      reading.up && field("Up axis", chosen("up", ["y", "z"], reading.up)),
      reading.view && field("Seen from", chosen("view", ["above", "side"], reading.view)),
      "scale" in reading && field("Scale", typed("scale", reading.scale)),
      "jump_height" in reading && [field("Jump up", typed("jump_height", reading.jump_height)), field("Jump across", typed("jump_distance", reading.jump_distance))],
      layers.length > 0 && [quiet("Solid layers"), layers.map(([name, isSolid]) => checkbox(name, isSolid, (solid) => this.#change("layer", [name, solid])))],
      !isWhole && [quiet("This is part of a larger level."), field(`Middle x,${up === "z" ? "y" : "z"}`, typed("centre", recall("centre") ?? "", "0,0"))]);
  }

  /** A value that the level would not open with is refused, and the view stays. */
  async #change(key, value) {
    const { name, signal, history } = this.level, isSaved = (each) => this.opened.side_file && IN_SIDE_FILE.includes(each);
    const reading = Object.fromEntries(Object.entries(recallReading()).filter(([each]) => each !== key && !isSaved(each)));
    const asked = { name, reading, centre: recallNumbers("centre") };
    if (key === "centre") asked.centre = value ? value.split(",") : null;
    else if (key === "layer") asked.layer = value;
    else if (value !== null) reading[key] = value = `${value}`.replace(",", ".") || (key === "scale" ? "1" : "0");
    try {
      await history.save("reading.change", asked);
    } catch (error) {
      this.#show();
      throw error;
    }
    if (signal.aborted) return;
    remember({ ...(!KEEP_THE_SHAPE.includes(key) && AFRESH), [key]: isSaved(key) ? null : value });
    await this.level.open();
  }
}
