// What each thing in the level was taken to be, and from where. A click corrects it, for the level or for its project.
import { action, button, capital, field, fill, h, numbersIn, quiet, refill, row, section, select } from "../dom.js";

const ROLES = {
  solid: "Solid", passable: "Passable", ignore: "Not there at all", deadly: "Deadly", end: "The end", spring: "A spring", mover: "A moving platform",
  key: "A door with a key", switch: "A door with a switch", unlocked: "A door that opens", ladder: "A ladder", water: "Water", one_way: "A one-way platform",
};
const DETAILS = { // What else a role needs: a label, and a hint.
  end: ["It needs", "nothing, or Key, Coin"], spring: ["Throws up", "a height"], mover: ["Moves by", "as in 0, 4, 0"], key: ["Its key", "a name"], switch: ["Its switch", "a name"],
};
const nameIn = (path) => path.split("/").at(-1);

export class Learned {
  #understood = { facts: [], names: {}, scopes: {}, has_roles: false };

  constructor(world) {
    this.world = world;
    this.list = h("div.list.scrolling.tall", { id: "learned" });
    this.heading = h("b");
    this.known = h("div");
    this.role = select([["", "Choose…"], ...Object.entries(ROLES)], "", () => this.#showDetail());
    this.which = h("select");
    this.names = h("datalist", { id: "names" });
    this.detail = h("input");
    this.detail.setAttribute("list", "names");
    this.detailField = field("", this.detail);
    this.saves = h("div.list");
    this.form = h("div.corrector", { id: "corrector", hidden: true },
      h("div.origin", {}, h("span", {}, this.heading), button("✕", () => (this.form.hidden = true), { "aria-label": "Close" })), this.known,
      field("Take it as", this.role), this.detailField, this.names, field("Which", this.which), this.saves);
    this.element = section("What was learned", this.list, this.form);
    this.element.hidden = true;
  }

  get canCorrect() {
    return this.#understood.has_roles && "level" in this.#understood.scopes;
  }

  /** Things of one type of which the same is said share a row. */
  show(understood) {
    const { facts, names } = (this.#understood = understood), typeOf = ({ subject }) => names[nameIn(subject)] ?? subject;
    const alike = [...Map.groupBy(facts, (fact) => `${typeOf(fact)} ${fact.says} ${fact.origin}`).values()];
    this.element.hidden = !facts.length && this.form.hidden;
    refill(this.list, alike.map((some) => {
      const [{ subject, says, origin, spot, is_thing: isThing }] = some, name = some.length > 1 ? `${typeOf(some[0])} × ${some.length}` : nameIn(subject);
      const parts = [h("span", {}, h("b", {}, isThing ? name : capital(name)), `: ${says}`), h("small", {}, capital(origin))];
      const correct = isThing ? () => this.choose(subject, spot, some.length > 1) : () => this.world.reading.focus("view");
      return button(parts, correct, { className: "learned", title: subject, disabled: !isThing && subject !== "the view" });
    }));
  }

  /** What is known of the thing that the editor lists at a path. */
  about(path) {
    return this.#understood.facts.filter(({ subject }) => subject === path).map(({ says, origin }) => quiet(`${capital(says)}, ${origin}.`));
  }

  /** Go to a thing, and offer to say what it is, or what all of its type are. */
  choose(path, spot, isForAll = false) {
    const { names, scopes, facts } = this.#understood, name = nameIn(path), type = names[name] ?? name;
    const others = Object.keys(names).filter((one) => names[one] === type), says = facts.find(({ subject }) => subject === path)?.says ?? "";
    if (spot) this.world.goTo(spot, name);
    this.chosen = { name, others };
    fill(this.heading, path);
    fill(this.known, this.about(path));
    fill(this.which, h("option", { value: `=${name}` }, `Any named ${name}`), others.length > 1 && h("option", { value: type, selected: isForAll }, `Every ${type}`));
    fill(this.names, [...new Set([...Object.values(names), ...Object.keys(names)])].map((value) => h("option", { value })));
    this.role.value = Object.keys(ROLES).find((role) => says.startsWith(role.replace("_", " "))) ?? "";
    this.#showDetail();
    const saves = Object.entries(scopes).map(([scope, label]) => row(action(`Save for ${label}`, () => this.#save(scope))));
    fill(this.saves, this.canCorrect ? saves : quiet("To correct it, use “Copy to my folder” first."));
    this.element.hidden = this.form.hidden = false;
    this.form.scrollIntoView({ block: "nearest" });
  }

  #showDetail() {
    const [label, placeholder] = DETAILS[this.role.value] ?? ["", ""];
    this.detailField.hidden = !label;
    this.detailField.firstElementChild.textContent = label;
    Object.assign(this.detail, { placeholder, value: "", ariaLabel: label });
  }

  async #save(scope) {
    const role = this.role.value, typed = this.detail.value.trim(), pattern = this.which.value, { name, others } = this.chosen;
    if (!role) throw new Error("Choose what to take it as.");
    const detail = { spring: { spring_height: typed.replace(",", ".") }, mover: { travel: numbersIn(typed) } }[role];
    const named = detail ? [] : typed.split(",").map((one) => one.trim()).filter(Boolean);
    await this.world.level.change("corrections.set_role", { scope, role, pattern, names: pattern === `=${name}` ? [name] : others, others: named, ...detail });
    if (this.chosen.name === name) this.form.hidden = true;
  }
}
