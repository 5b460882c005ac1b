// What is wrong with the level, and its route. A click on any of it goes there.
import { recall, remember } from "../address.js";
import { capital, checkbox, counted, fill, h, notes, quiet, section } from "../dom.js";
import { COLOURS, findingEntry } from "../findings.js";
import { Newest, showFailure } from "../server.js";
import { group, line } from "./markers.js";

export class Review {
  constructor(world) {
    this.world = world;
    this.job = new Newest(world.signal);
    this.results = h("div.list.spaced", { id: "review" });
    this.marked = checkbox("Mark them in the level", !recall("unmarked"), (shown) => {
      remember({ unmarked: shown ? null : 1 });
      this.#mark();
    });
    this.element = section("Review", this.results);
    this.refresh();
  }

  async refresh() {
    const { world } = this;
    this.found = null;
    this.#mark();
    fill(this.results, quiet("Reviewing…"));
    const found = (this.found = await this.job.call("answers.review", {}).catch(showFailure(this.results)));
    const { headline, findings, facts, route } = found;
    const list = (some, labelOf) => some.map((one, index) => this.#entry(Object.assign(one, { label: labelOf(index) })));
    const folded = (title, entries, open = false) => entries.length > 0 && h("details", { open }, h("summary", {}, title), h("div.list", {}, entries));
    const verdict = h("p.verdict", {}, capital(headline));
    verdict.style.color = COLOURS[findings[0]?.severity ?? "route"];
    fill(this.results, verdict,
      !world.opened.is_whole && notes(["This is a review of the part that is shown. Ways that lead outside it are not known."]),
      list(findings, (index) => `${index + 1}`),
      folded(`The route, in ${counted(route.length, "step")}`, list(route.map((step) => ({ ...step, severity: "route" })), (index) => `${index + 1}`)),
      folded(counted(facts.length, "fact"), list(facts, (index) => String.fromCharCode(97 + index)), !findings.length),
      found.notes.map(({ words, spot }) => h("p.note", { onclick: spot && (() => world.goTo(spot, "")) }, words)), this.marked);
    world.showEnds({ start: found.start });
    this.#mark();
  }

  #entry({ words, spot, severity, label }) {
    return findingEntry({ message: words, severity, label }, spot && (() => this.world.goTo(spot, label)));
  }

  #mark() {
    const { findings = [], legs = [] } = (this.marked.input.checked && this.found) || {}, { viewport } = this.world;
    viewport.pins.set("findings", findings.filter(({ spot }) => spot).map(({ spot, label, severity }) => ({ spot, label, colour: COLOURS[severity] })));
    viewport.place("route", group(legs.map((leg) => line([...leg], COLOURS.route, 2, 0.8))));
  }
}
