// What is wrong with the level, and its route. A click on any of it goes there, and advice comes with its control.
import { recall, remember } from "../address.js";
import { action, button, capital, checkbox, counted, h, notes, quiet, readable, refill, section } from "../dom.js";
import { COLOURS, findingEntry } from "../findings.js";
import { Newest, showFailure, Stale } from "../server.js";
import { group, line } from "./markers.js";

const MOST_THINGS = 3; // That one finding has buttons for.

export class Review {
  #unfolded = {};

  constructor(world) {
    this.world = world;
    this.job = new Newest(world.signal);
    this.results = h("div.list.spaced", { id: "review" }, quiet("Reviewing…"));
    this.marked = checkbox("Mark them in the level", !recall("unmarked"), (shown) => {
      remember({ unmarked: shown ? null : 1 });
      this.#mark();
    });
    this.element = section("Review", this.results);
  }

  /** The last review stays meanwhile, dimmed, so that what is under it keeps its place. */
  expire() {
    this.job.cancel();
    this.found = null;
    this.results.classList.add("stale");
    this.#mark();
  }

  async refresh() {
    const { world } = this;
    this.expire();
    const found = await this.job.call("answers.review", {}).catch((error) => {
      if (!(error instanceof Stale)) this.results.classList.remove("stale");
      return showFailure(this.results)(error);
    });
    const { headline, findings, facts, route } = (this.found = found);
    const list = (some, labelOf) => some.map((one, index) => this.#entry(Object.assign(one, { label: labelOf(index) })));
    const verdict = h("p.verdict", {}, capital(headline));
    verdict.style.color = COLOURS[findings[0]?.severity ?? "route"];
    this.results.classList.remove("stale");
    refill(this.results, verdict,
      world.opened.is_blocks && !world.opened.is_whole && notes(["This is a review of the part that is shown. Ways that lead outside it are not known."]),
      list(findings, (index) => `${index + 1}`),
      route && [
        button("▶ Play the route", () => world.route.play()),
        this.#folded("route", `The route, in ${counted(route.steps.length, "step")}`, list(route.steps.map((step) => ({ ...step, severity: "route" })), (index) => `${index + 1}`)),
      ],
      this.#folded("facts", counted(facts.length, "fact"), list(facts, (index) => String.fromCharCode(97 + index)), !findings.length),
      found.notes.map(({ words, spot }) => h("p.note", { onclick: spot && (() => world.goTo(spot, "")) }, words)), this.marked);
    world.showEnds({ start: found.start });
    world.route.load(route);
    world.buildings.show(found.buildings);
    this.#mark();
  }

  /** It stays as the user last left it. */
  #folded(name, title, entries, isOpenAtFirst = false) {
    const summary = h("summary", { onclick: () => void (this.#unfolded[name] = !details.open) }, title);
    const details = h("details", { open: this.#unfolded[name] ?? isOpenAtFirst }, summary, h("div.list", {}, entries));
    return entries.length > 0 && details;
  }

  #entry({ words, spot, severity, label, why, settings = {}, doubts = [] }) {
    const remedies = [...this.#forSettings(settings), ...this.#forDoubts(doubts)].filter(Boolean);
    const entry = findingEntry({ message: words, severity, label }, spot && (() => this.world.goTo(spot, label)), why ? `Why: ${why}` : undefined);
    return [entry, remedies.length > 0 && h("div.remedies", {}, remedies)];
  }

  #forSettings(settings) {
    const { world } = this, { jump_height: height, jump_distance: distance } = settings, canSave = world.opened.side_file;
    const jumps = { jump_height: height, jump_distance: distance };
    return [
      height === null && button("Give the jump", () => world.body.focus("jump_height")),
      height === null && world.body.jump && action("The jump is right", () => world.body.save(world.body.jump)),
      typeof height === "number" && action(`Jump ${readable(height)} up, ${readable(distance)} across`, () => world.body.save(jumps)),
      ...("view" in settings ? [["side", "From the side"], ["above", "From above"]] : []).map(([view, label]) => action(label, () => world.reading.change("view", view))),
      ...["start", "end"].map((tool) => canSave && tool in settings && button(`Set the ${tool}`, () => world.tools.pick(tool))),
      canSave && "solid" in settings && world.opened.has_tiles && button("Click its walls", () => world.tools.pick("solid")),
    ];
  }

  #forDoubts(doubts) {
    const { world } = this, things = [...new Map(doubts.filter(({ path }) => path).map((doubt) => [doubt.path, doubt])).values()];
    if (!world.opened.side_file) return [];
    return [
      ...things.slice(0, MOST_THINGS).map(({ path, spot }) => button(`Say what ${path.split("/").at(-1)} is`, () => world.learned.choose(path, spot))),
      doubts.some(({ carries }) => carries) && button("Draw a way", () => world.tools.pick("link")),
    ];
  }

  #mark() {
    const { findings = [], route = null } = (this.marked.input.checked && this.found) || {}, { viewport } = this.world;
    viewport.pins.set("findings", findings.filter(({ spot }) => spot).map(({ spot, label, severity }) => ({ spot, label, colour: COLOURS[severity] })));
    viewport.place("route", group((route?.legs ?? []).map((leg) => line([...leg], COLOURS.route, 2, 0.8))));
  }
}
