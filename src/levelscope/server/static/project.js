// A game, a file of several maps or a folder of them: a row for each level, which follows the files on disk.
import { go, linkTo } from "./address.js";
import { action, byId, capital, counted, fill, h, notes, quiet, refill } from "./dom.js";
import { call, follow } from "./server.js";

const VERDICTS = { yes: "good", no: "fault", unknown: "unknown" }; // Their tones.

export async function show(root, name, signal) {
  const table = new Table(name);
  fill(root, table.element);
  const copy = async () => go({ open: await call("files.copy_example", { name }) });
  if (name.startsWith("example:")) fill(byId("actions"), action("Copy to my folder", copy));
  follow("projects.follow", { name }, signal, (item) => table.show(item));
}

class Table {
  #rows = new Map();

  constructor(name) {
    this.name = name;
    this.title = h("h1", {}, "Looking for its levels…");
    this.state = h("p.quiet", { id: "state" });
    this.remarks = h("div.list.spaced");
    this.body = h("div", { id: "levels" });
    this.player = h("div.list");
    const heads = h("div.level.heads", {}, ["Level", "Can be finished", "Findings", "What matters most"].map((head) => h("h2", {}, head)));
    this.element = h("div.gallery", {}, this.title, this.state, this.remarks, heads, this.body, this.player);
  }

  show({ levels, problem, has_whole_world: hasWholeWorld, is_game: isGame }) {
    const count = (wanted) => levels.filter(({ verdict }) => verdict === wanted).length, due = levels.filter((level) => level.is_due).length;
    const others = [[count("no"), "cannot be"], [count("unknown"), "unknown"], [count("no end"), "with no end"], [count(""), "not measured"]];
    const all = counted(levels.length, "level"), hasTally = count("yes") + count("no") > 0 && !count(undefined);
    fill(this.title, hasTally ? `${count("yes")} of ${all} can be finished` : levels.length ? all : "No level was found");
    fill(this.state, others.filter(([some]) => some).map(([some, words]) => `${some} ${words} · `),
      due ? `Reviewing, with ${due} to go…` : "A level is reviewed again when you save one of its files.");
    const asOne = (words) => h("p", {}, h("a.good", { href: linkTo({ open: this.name, as: "world" }) }, words));
    refill(this.remarks, problem && h("p.bad", { role: "alert" }, problem), hasWholeWorld && asOne("Open the whole world as one level"),
      isGame && !levels.length && [notes(["A scene counts as a level if it has ground, and a player or a level's name."]), asOne("Open its main scene")]);

    const rows = levels.map((level) => this.#row(level));
    if (rows.length !== this.body.children.length || rows.some((row, index) => row !== this.body.children[index])) refill(this.body, rows);
    const learned = [...new Set(levels.map(({ player }) => player).filter(Boolean))];
    fill(this.player, learned.length > 0 && [h("h2", {}, "Learned from its scripts"), learned.map((words) => h("p", {}, words)), quiet("Open a level to correct this.")]);
  }

  /** A row and its cells stay, so that a click on one is never lost. A verdict that is out of date is dimmed. */
  #row({ name, label, is_due: isDue, verdict, headline = "", tone = "", first = "" }) {
    if (!this.#rows.has(name)) this.#rows.set(name, h("a.level", { href: linkTo({ open: name }) }, h("b"), h("span"), h("span"), h("span.quiet")));
    const row = this.#rows.get(name), cells = row.children;
    [label, verdict === undefined ? "…" : capital(verdict || "unknown"), headline && capital(headline), first].forEach((text, index) => {
      if (cells[index].textContent !== text) cells[index].textContent = text;
    });
    cells[1].className = `toned ${VERDICTS[verdict] ?? ""}`;
    cells[2].className = `toned ${tone}`;
    cells[3].title = first;
    row.classList.toggle("stale", isDue);
    return row;
  }
}
