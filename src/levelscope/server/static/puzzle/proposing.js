// Asking for variations or a pack, and the candidates as they arrive.
import { linkTo, recall, remember } from "../address.js";
import { action, button, choice, counted, field, fill, h, notes, numberInput, refill, row, section, select } from "../dom.js";
import { askText } from "../messages.js";
import { call, Newest, showFailure, Stale } from "../server.js";
import { drawSmall } from "./draw.js";
import { Locks } from "./locks.js";

const [FEWER, MORE] = [2, 8]; // By default, the moves of variations lie between these and the level's own.
const PACK_MOVES = "8..30";
const ADVICE = "Ask for levels on the left. They arrive here, and each is replaced when a better one is found.";

/** A list that mechanics are added to by name. */
class Chosen {
  names = [];

  constructor(label) {
    this.picker = select([], "", (name) => this.#show([...this.names, name]));
    this.chips = h("div.chips.wrapping");
    this.element = h("div.list", { hidden: true }, field(label, this.picker), this.chips);
  }

  offer(known) {
    if (`${known}` === `${this.known}`) return;
    this.known = known;
    fill(this.picker, ["", ...known].map((value) => h("option", { value }, value || "Choose…")));
    this.element.hidden = !known.length;
    this.#show(this.names.filter((name) => known.includes(name)));
  }

  #show(names) {
    this.names = [...new Set(names)].filter(Boolean);
    this.picker.value = "";
    fill(this.chips, this.names.map((name) => button(`${name} ×`, () => this.#show(this.names.filter((other) => other !== name)), { title: "Take it off" })));
  }
}

/** The best level so far for one target. It does not change while the pointer or the focus is on it. */
class Slot {
  shown = null;
  #next = null;

  constructor(editor) {
    this.editor = editor;
    this.canvas = h("canvas", { width: 232, height: 150 });
    this.title = h("b", {}, "…");
    this.needs = h("span");
    this.keep = action("Keep", () => editor.keep(this.shown.text), { disabled: true, title: "Put it in the editor. Undo brings your level back" });
    this.element = h("div.card.candidate", {}, this.canvas, this.title, this.needs, this.keep);
    this.element.onpointerenter = () => editor.preview(this.shown?.scene, `${this.title.textContent}. ${this.needs.textContent}`);
    this.element.onpointerleave = () => {
      editor.preview(null);
      this.#show();
    };
    this.keep.onblur = () => this.offer(this.#next);
  }

  offer(candidate) {
    this.#next = candidate;
    if (!this.shown || this.shown.text === candidate?.text || !this.element.matches(":hover, :focus-within")) this.#show();
  }

  #show() {
    const { scene, length, needs, number } = (this.shown = this.#next) ?? {};
    this.keep.disabled = !scene;
    this.title.textContent = scene ? `${number}: ${length ? counted(length, "move") : "Solvable"}` : "…";
    this.needs.textContent = this.needs.title = needs?.length ? `Needs ${needs.join(", ")}` : "";
    if (scene) drawSmall(this.canvas, this.editor.game, scene);
    else this.canvas.getContext("2d").reset();
  }
}

export class Proposing {
  #slots = [];
  #isRunning = false;

  constructor(editor, signal) {
    this.editor = editor;
    this.job = new Newest(signal);
    this.naming = new Newest(signal);
    this.locks = new Locks(editor.board, () => this.showForm());
    this.asPack = recall("make") === "pack";
    this.kind = choice([["", "Variations"], ["pack", "A pack"]], recall("make") ?? "", (make) => {
      remember({ make });
      this.asPack = !!make;
      this.kind.show(make);
      this.refresh();
      editor.showMode();
    });
    this.about = h("p.quiet");
    this.unlock = button("", () => this.locks.set([]));
    this.count = numberInput(6, 1, 200);
    this.moves = h("input", { spellcheck: false, title: "A range such as 8..24, or a list such as 8,12,20" });
    this.needs = new Chosen("Must need");
    this.forbid = new Chosen("Forbid");
    this.seconds = numberInput(60, 1, 1e6, { title: "In seconds" });
    this.seed = numberInput(0, 0, 2 ** 31);
    this.start = action("Make levels", () => void (this.#isRunning ? this.#stop() : this.#run()), { className: "primary" });
    this.notes = h("div.list.spaced");
    this.form = section("New levels", this.kind, this.about, this.unlock, field("Levels", this.count), field("Moves", this.moves),
      field("Time limit", this.seconds), field("Seed", this.seed), this.needs.element, this.forbid.element, this.start, this.notes);
    this.status = h("p.quiet", { id: "proposing", role: "status" }, ADVICE);
    this.saved = h("a.good");
    this.saveAll = action("Save them all…", () => this.#saveAll(), { disabled: true });
    this.cards = h("div.candidates", { id: "candidates" });
    this.dock = h("div.dock.play", {}, row(this.status, this.saved, this.saveAll), this.cards);
  }

  /** Follow the level: its length, and the names of its mechanics. */
  async refresh() {
    this.showForm();
    const known = await this.naming.call("proposals.mechanics", { ...this.editor.level, name: this.editor.document.name, as_pack: this.asPack }).catch(showFailure(this.notes));
    for (const chosen of [this.needs, this.forbid]) chosen.offer(known);
  }

  showForm() {
    const { length } = this.editor.solution ?? {}, locked = this.locks.cells.length;
    this.moves.placeholder = this.asPack || !length ? PACK_MOVES : `${Math.max(length - FEWER, 1)}..${length + MORE}`;
    this.about.textContent = this.asPack ? "New levels in the style of the others in this file, or else in its folder." : "Drag over the cells that must stay as they are, to lock them.";
    Object.assign(this.unlock, { textContent: locked ? `Unlock ${counted(locked, "cell")}` : "No cell is locked", disabled: !locked, hidden: this.asPack });
  }

  #say(words, isRunning, tone = "quiet") {
    this.#isRunning = isRunning;
    this.start.textContent = isRunning ? "Stop" : "Make levels";
    fill(this.status, words).className = tone;
    this.saveAll.disabled = !this.#found.length;
  }

  get #found() {
    return this.#slots.map(({ shown }) => shown).filter(Boolean);
  }

  #stop() {
    this.job.cancel();
    this.#say(`Stopped, with ${counted(this.#found.length, "level")}.`, false);
  }

  async #run() {
    const { editor, asPack } = this, moves = this.moves.value.trim() || this.moves.placeholder;
    const order = {
      moves, levels: moves.includes(",") ? null : +this.count.value, needs: this.needs.names, forbid: this.forbid.names,
      lock: asPack ? [] : this.locks.cells, time_limit: +this.seconds.value, seed: +this.seed.value,
    };
    let isFirst = true; // The last run's levels stay until this one has some.
    const show = (candidates) => {
      if (isFirst) refill(this.cards, (this.#slots = candidates.map(() => new Slot(editor))).map(({ element }) => element));
      isFirst = false;
      const found = candidates.filter(Boolean);
      candidates.forEach((candidate, index) => this.#slots[index].offer(candidate && { ...candidate, number: found.indexOf(candidate) + 1 }));
      this.#say(`${this.#found.length} of ${candidates.length} so far, and looking for better. Point at one to see it.`, true);
    };
    editor.log("propose", order);
    fill(this.notes);
    fill(this.saved);
    this.#say("Looking for levels…", true);
    const run = (this.run = this.job.call("proposals.make", { ...editor.level, name: editor.document.name, as_pack: asPack, order }, show));
    try {
      const { levels, notes: remarks } = await run;
      show(levels);
      this.#say(levels.some(Boolean) ? `Done, with ${counted(this.#found.length, "level")}. Point at one to see it.` : "No level was found.", false);
      fill(this.notes, notes(remarks));
    } catch (error) {
      if (!(error instanceof Stale)) this.#say(error.message, false, "bad");
      else if (this.#isRunning && this.run === run) this.#stop(); // The server has gone.
    }
  }

  async #saveAll() {
    const { level: { game }, document } = this.editor, texts = this.#found.map(({ text }) => text);
    const typed = await askText(`Save ${counted(texts.length, "level")} as`, "Save", "proposed", "No file is replaced: a name that is taken gets a number.");
    if (!typed) return;
    const name = await call("proposals.save", { name: await call("files.name_to_save", { typed, endings: document.opened.endings }), game, texts });
    fill(this.saved, `Open ${name}`).href = linkTo({ open: name });
  }
}
