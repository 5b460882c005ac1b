// The changes to a level's side file, which are saved at once and can be undone.
import { button } from "../dom.js";
import { bind } from "../keys.js";
import { toast } from "../messages.js";
import { call } from "../server.js";

export class History {
  #done = [];
  #undone = [];

  constructor(level) {
    this.level = level;
    this.buttons = [button("Undo", () => this.undo(), { title: "Ctrl+Z" }), button("Redo", () => this.redo(), { title: "Ctrl+Y" })];
    this.#enable();
    bind(level.signal, ["Ctrl+Z"], "Undo a change to the side file", () => void this.undo());
    bind(level.signal, ["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", () => void this.redo(), "Ctrl+Y");
  }

  /** Make a call that may change the side file. */
  async save(method, params) {
    const saved = await this.#noted(call(method, params));
    if (!saved) return;
    this.#done.push(saved);
    this.#undone = [];
    this.#enable();
    toast(`Saved to ${this.level.sideFile}`);
  }

  undo() {
    return this.#step(this.#done, this.#undone, "Undone");
  }

  redo() {
    return this.#step(this.#undone, this.#done, "Redone");
  }

  async #step(from, to, word) {
    while (this.isSaving) await this.settled;
    if (!from.length) return;
    to.push(await this.#noted(call("marking.restore", { name: this.level.name, ...from.at(-1) })));
    from.pop();
    this.#enable();
    toast(`${word} in ${this.level.sideFile}`);
    await this.level.open();
  }

  /** Note the side file's new version before the watcher can take our own save for someone else's. */
  #noted(saving) {
    this.isSaving = true;
    const note = (saved) => saved && (this.level.versions[this.level.sideFile] = saved.version);
    this.settled = saving.then(note, () => {}).then(() => (this.isSaving = false));
    return saving;
  }

  #enable() {
    [this.#done, this.#undone].forEach((steps, index) => (this.buttons[index].disabled = !steps.length));
  }
}
