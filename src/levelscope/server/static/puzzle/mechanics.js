// What the review found out about the level's mechanics, and its other solutions. A click plays a solution.
import { button, capital, counted, fill, h, quiet, refill, section } from "../dom.js";

const MOST_IDLE_SHOWN = 3; // A game's rules are many, and one level uses few of them.

function roleOf({ needed, is_idle: isIdle, steps }) {
  if (needed) return h("span.good", {}, "needed");
  if (isIdle) return h("span.quiet", {}, "as short without");
  return steps ? h("span.warned", {}, `${counted(steps.length, "move")} without`) : h("span.quiet", {}, "unknown, at the limit");
}

export class Mechanics {
  /** `watch(steps)` plays a solution. */
  constructor(watch) {
    this.watch = watch;
    this.mechanics = h("div.list", { id: "mechanics" });
    this.ways = h("div.list", { id: "ways" });
    this.elements = [section("Mechanics", this.mechanics), section("Other solutions", this.ways)];
    this.hide();
  }

  hide() {
    for (const element of this.elements) element.hidden = true;
  }

  /** The lists keep their heights until the next answer, so that the controls under them stay where they are. */
  clear() {
    for (const list of [this.mechanics, this.ways]) {
      list.style.minHeight = `${list.offsetHeight}px`;
      fill(list);
    }
  }

  show({ mechanics, ways, ways_summary: summary }) {
    const idle = mechanics.filter((one) => one.is_idle), others = mechanics.filter((one) => !one.is_idle);
    const rows = (some) => some.map((mechanic) => this.#row(mechanic));
    refill(this.mechanics, rows(others.toSorted((one, other) => Number(!!other.needed) - Number(!!one.needed))),
      idle.length > MOST_IDLE_SHOWN ? h("details", {}, h("summary", {}, `${idle.length} that it is as short without`), h("div.list", {}, rows(idle))) : rows(idle));
    const way = ({ words, steps }, index) => button(`${index + 1}. ${capital(words)}`, () => this.watch(steps), { title: "Watch this solution" });
    refill(this.ways, quiet(summary), ways.length > 1 && ways.map(way));
    this.mechanics.style.minHeight = this.ways.style.minHeight = "";
    this.elements[0].hidden = !mechanics.length;
    this.elements[1].hidden = !ways.length;
  }

  #row(mechanic) {
    const { name, label, rule, steps } = mechanic, parts = [h("span", {}, name), roleOf(mechanic)];
    const title = [rule && `${label}: ${rule}`, steps && "Watch a solution that does without it"].filter(Boolean).join("\n");
    return steps ? button(parts, () => this.watch(steps), { className: "mechanic", title }) : h("div.mechanic", { title }, parts);
  }
}
