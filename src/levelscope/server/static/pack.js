// A collection or a folder of puzzles: its review, its difficulty curve, and a card for each level.
import { linkTo, recall, remember } from "./address.js";
import { Cards, showVerdict } from "./cards.js";
import { button, choice, counted, fill, h, notes, quiet, refill } from "./dom.js";
import { draftsOf } from "./drafts.js";
import { findingEntry, headline, labelled } from "./findings.js";
import { follow, Newest, showFailure } from "./server.js";

export async function show(root, name, signal) {
  const pack = new Pack(root, await draftsOf(null, signal), signal), rating = new Newest(signal);
  // It is rated at first, after each change, and when the server is back.
  follow("puzzle.watch_pack", { name }, signal, () => rating.call("verdicts.pack", { name }, (item) => pack.take(item)).catch(showFailure(pack.review)));
}

class Pack {
  levels = [];
  #only = null; // The labels of the levels of the chosen finding.
  #easiestFirst = [];

  constructor(root, drafts, signal) {
    this.maker = new Cards(drafts, signal, { asksVerdicts: false });
    this.title = h("h1");
    this.review = h("div.list.spaced", { id: "review" }, quiet("Reading the levels…"));
    this.curve = h("div.curve", { id: "curve" });
    this.cards = h("div.cards");
    this.order = choice([["", "As they come"], ["easiest", "Easiest first"]], recall("order") ?? "", (order) => {
      remember({ order });
      this.order.show(order);
      this.#arrange();
    });
    this.order.className = "chips";
    this.showAll = button("Show all", () => this.#showOnly(null), { hidden: true });
    this.more = h("a.good", { hidden: true }, "Propose more like these");
    fill(root, h("div.gallery", {}, h("div.heading", {}, this.title, this.more), h("h2", {}, "Review"), this.review,
      h("div.heading", {}, h("h2", {}, "Difficulty"), quiet("The length of a shortest solution, plus more for each chance of a dead end.")), this.curve,
      h("div.heading", {}, h("h2", {}, "Levels"), this.order, h("div.chips", {}, this.showAll)), this.cards));
  }

  take(item) {
    if (item.findings) this.#showReview(item);
    else if (item.levels) this.#showLevels(item.levels);
    else this.#showLevel(item);
  }

  #showLevels(levels) {
    this.levels = levels.map(({ name, label, title }) => ({
      label,
      card: this.maker.make({ name, kind: "puzzle" }, label, "", (drafted) => drafted === name.replace(/#1$/, "")),
      bar: h("a", { href: linkTo({ open: name }), title: label, tabIndex: -1 }, h("i")),
      title: title === label.match(/\d*$/)[0] ? "" : title,
    }));
    for (const { card, title } of this.levels) if (title) card.querySelector("b").append(`: ${title}`);
    fill(this.title, `A pack of ${counted(levels.length, "level")}`);
    refill(this.review, quiet("Solving each level…"));
    this.more.href = linkTo({ open: levels[0]?.name, mode: "propose", make: "pack" });
    this.more.hidden = !levels.length;
    this.hardest = 1;
    this.#easiestFirst = [];
    this.#only = null;
    this.showAll.hidden = true;
    this.#arrange();
  }

  #showLevel({ number, verdict, difficulty }) {
    const { card, bar, label } = this.levels[number];
    showVerdict(card, verdict);
    Object.assign(bar, { className: `toned ${verdict.tone}`, title: `${label}: ${difficulty === null ? verdict.words : `difficulty ${difficulty}`}` });
    if (difficulty === null) return bar.classList.add("unrated");
    card.details.prepend(`Difficulty ${difficulty}${card.details.textContent && " · "}`);
    bar.style.setProperty("--difficulty", difficulty);
    this.curve.style.setProperty("--hardest", (this.hardest = Math.max(this.hardest, difficulty)));
  }

  #showReview({ findings: all, spikes, order, notes: remarks }) {
    const { findings, facts } = labelled(all);
    const entry = (finding) => findingEntry(finding, finding.levels.length > 0 && (() => this.#showOnly(finding.levels)), "Show these levels");
    fill(this.review, headline(findings), [...findings, ...facts].map(entry), notes(remarks));
    for (const { label, bar } of this.levels) if (spikes.includes(label)) bar.className = "toned warning";
    this.#easiestFirst = order;
    this.#arrange();
  }

  #showOnly(labels) {
    this.#only = labels;
    this.showAll.hidden = !labels;
    this.#arrange();
    this.cards.scrollIntoView({ block: "nearest" });
  }

  #arrange() {
    const ranks = new Map((recall("order") ? this.#easiestFirst : []).map((label, rank) => [label, rank]));
    const rankOf = ({ label }) => ranks.get(label) ?? ranks.size, levels = this.levels.toSorted((one, other) => rankOf(one) - rankOf(other));
    refill(this.curve, levels.map(({ bar }) => bar));
    refill(this.cards, levels.filter(({ label }) => this.#only?.includes(label) ?? true).map(({ card }) => card));
  }
}
