// The review of a puzzle or a dungeon. It follows each edit, and a click on a finding shows its cells on the board.
import { counted, fill, h, quiet } from "../dom.js";
import { COLOURS, findingEntry, headline, labelled } from "../findings.js";
import { Newest, showFailure } from "../server.js";

const MILLISECONDS_OF_REST = 400; // After an edit, so that a review does not slow the next stroke.

export class Review {
  #findings = [];
  #chosen = null;

  /** `actionFor(finding)` may give a click's function and title, for a finding with no place. */
  constructor(board, signal, { showsFacts, actionFor = /** @type {(finding: object) => any[]} */ (() => []) }) {
    this.board = board;
    this.actionFor = actionFor;
    this.job = new Newest(signal);
    this.element = h("div.list.spaced.review", { id: "review" });
    this.facts = h("details", { open: showsFacts });
  }

  /** The panel keeps its height until the next answer, so that the controls under it stay where they are. */
  clear() {
    clearTimeout(this.resting);
    this.job.cancel();
    this.#findings = [];
    this.#chosen = null;
    if (this.height) this.element.style.minHeight = `${this.height}px`;
    fill(this.element);
  }

  /** The server's `method` gives the `findings`. `onAnswer` gets all that it gives. */
  ask(method, params, onAnswer = (_) => {}) {
    this.clear();
    fill(this.element, quiet("Reviewing…"));
    this.resting = setTimeout(async () => {
      const answer = await this.job.call(method, params).catch(showFailure(this.element));
      this.#show(answer.findings);
      onAnswer(answer);
    }, MILLISECONDS_OF_REST);
  }

  showFlaw({ reason, cell }) {
    this.clear();
    this.#show([{ severity: "fault", message: `${reason}.`, cells: cell ? [cell] : [] }], false);
  }

  #show(all, hasHeadline = true) {
    const { findings, facts } = labelled(all);
    fill(this.facts, h("summary", {}, counted(facts.length, "fact")), h("div.list", {}, facts.map((fact) => this.#entry(fact))));
    fill(this.element, hasHeadline && headline(findings), findings.map((finding) => this.#entry(finding)), facts.length > 0 && this.facts).style.minHeight = "";
    this.height = this.element.offsetHeight;
    this.#findings = findings;
    this.board.redraw();
  }

  #entry(finding) {
    return finding.cells.length ? findingEntry(finding, () => this.#goTo(finding)) : findingEntry(finding, ...this.actionFor(finding));
  }

  #goTo(finding) {
    this.#chosen = finding;
    this.board.goTo(finding.cells[0]);
  }

  draw(context, scale) {
    const chosen = this.#chosen;
    this.board.canvas.dataset.found = chosen?.cells.join(" ") ?? "";
    for (const [x, y] of chosen?.cells ?? []) {
      for (const [strokeStyle, pixels] of [["#10131a", 5], [chosen.severity === "fact" ? "#fff" : COLOURS[chosen.severity], 2]]) {
        Object.assign(context, { strokeStyle, lineWidth: pixels / scale });
        context.strokeRect(x + 2 / scale, y + 2 / scale, 1 - 4 / scale, 1 - 4 / scale);
      }
    }
  }

  get pins() {
    const placed = [...new Set([...this.#findings, this.#chosen])].filter((one) => one?.cells.length);
    return placed.map(({ cells: [cell], label, severity }) => ({ cell, label, colour: COLOURS[severity] }));
  }
}
