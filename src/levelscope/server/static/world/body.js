// The player's size and moves, each with where it came from. A value that is typed is saved, and an empty box takes it back.
import { recall } from "../address.js";
import { button, field, fill, h, quiet, refill, savedInput, section } from "../dom.js";
import { scopeControls } from "./stated.js";

export const SIZES = {
  jump_height: "Jump up", jump_distance: "Jump across", air_jumps: "Air jumps", air_jump_height: "Each adds", wall_jump: "Wall jump",
  wall_jump_reach: "Wall reach", dash: "Dash", sprint: "Sprint", coyote_distance: "Coyote", speed: "Speed",
  height: "Height", radius: "Radius", step: "Step up", slope: "Slope", drop: "Drop",
};
const JUMP = ["jump_height", "jump_distance"];
const SOURCES = { trial: "By trial", file: "From the level", guess: "Guessed", options: "Kept in this page's address" };

export class Body {
  #showsAll = false;
  #understood = { body: {}, stated: [], scopes: {} };

  constructor(world) {
    this.world = world;
    this.rows = Object.fromEntries(Object.entries(SIZES).map(([key, label]) => {
      const input = savedInput((typed) => this.#enter(key, typed), { placeholder: "unknown" }), origin = h("div.origin");
      return [key, { input, origin, element: h("div", { hidden: !JUMP.includes(key) }, field(label, input), origin) }];
    }));
    this.unit = quiet("");
    this.more = button("Show all", () => {
      this.#showsAll = !this.#showsAll;
      this.more.textContent = this.#showsAll ? "Show fewer" : "Show all";
      this.show(this.#understood);
    });
    this.element = section("Player", h("div", { id: "player" }, Object.values(this.rows).map(({ element }) => element)), this.unit, this.more);
  }

  show(understood) {
    const { body, unit, scopes } = (this.#understood = understood);
    fill(this.unit, `Lengths are in ${unit}.`);
    for (const [key, { value, fact }] of Object.entries(body)) {
      const { input, origin, element } = this.rows[key], stated = this.#stated(key);
      const isNotable = JUMP.includes(key) || stated || (fact && fact.source !== "file" && +value !== 0);
      element.hidden = !(this.#showsAll || isNotable || element.contains(document.activeElement));
      input.show(value ?? "");
      origin.title = fact?.origin ?? "";
      const shown = JSON.stringify([stated, fact, value === null]);
      if (shown === origin.shown) continue;
      origin.shown = shown;
      const source = fact ? [SOURCES[fact.source] ?? fact.origin, fact.evidence].filter(Boolean).join(": ") : "The usual for its format";
      const controls = stated && scopeControls(this.world, stated, scopes).map((one) => Object.assign(one, { tabIndex: -1 })); // Tab goes from box to box.
      refill(origin, controls || (value === null ? "Not known" : source));
    }
  }

  /** As it was learned or guessed, if it was. */
  get jump() {
    const sizes = JUMP.map((key) => [key, this.#understood.body[key]?.value]);
    return sizes.every(([, size]) => +size > 0) && Object.fromEntries(sizes);
  }

  focus(key) {
    this.rows[key].input.focus();
    this.rows[key].input.select();
  }

  /** The statement that counts. */
  #stated(key) {
    return this.#understood.stated.find((one) => one.body_key === key);
  }

  #enter(key, typed) {
    const stated = this.#stated(key);
    if (typed) return this.save({ [key]: typed.replaceAll(" ", "").replace(",", ".") });
    if (recall(key)) return this.world.reading.change("body", { [key]: null });
    if (stated) return this.world.level.change("corrections.remove", { scope: stated.scope, statement: stated.statement });
    return Promise.resolve(setTimeout(() => this.show(this.#understood)));
  }

  /** Each goes where it is stated already. Otherwise it is for this level, or for all the maps in its file. */
  save(body) {
    const { world } = this, usual = this.#understood.scopes.file ? "file" : "level";
    if (!world.opened.side_file) return world.reading.change("body", body);
    return world.level.change("corrections.set_body", { scope: this.#stated(Object.keys(body)[0])?.scope ?? usual, body });
  }
}
