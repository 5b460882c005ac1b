// The changes to a level's side file and its project's settings, which are saved at once and can be undone.
import { button } from "../dom.js";
import { bind } from "../keys.js";
import { toast } from "../messages.js";
import { call } from "../server.js";

const filesOf = (saved) => Object.keys(saved).join(" and ");

export class History {
  #done = [];
  #undone = [];
  saving = 0;

  constructor(level) {
    this.level = level;
    this.buttons = [button("Undo", () => this.undo(), { title: "Ctrl+Z" }), button("Redo", () => this.redo(), { title: "Ctrl+Y" })];
    this.#enable();
    bind(level.signal, ["Ctrl+Z"], "Undo a change", () => void this.undo());
    bind(level.signal, ["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", () => void this.redo(), "Ctrl+Y");
  }

  /** Make a call that may change those files. */
  async save(method, params) {
    const saved = await this.#noted(call(method, params));
    if (!saved || !Object.keys(saved).length) return;
    this.#done.push(saved);
    this.#undone = [];
    this.#enable();
    toast(`Saved to ${filesOf(saved)}`);
  }

  undo() {
    return this.#step(this.#done, this.#undone, "Undone");
  }

  redo() {
    return this.#step(this.#undone, this.#done, "Redone");
  }

  async #step(from, to, word) {
    while (this.saving) await this.settled;
    if (!from.length) return;
    to.push(await this.#noted(call("marking.restore", { name: this.level.name, changes: from.at(-1) })));
    from.pop();
    this.#enable();
    toast(`${word} in ${filesOf(to.at(-1))}`);
    await this.level.open();
  }

  /** Note the files' new versions before the watcher can take our own save for someone else's. */
  #noted(saving) {
    this.saving++;
    const note = (saved) => Object.entries(saved ?? {}).forEach(([file, { version }]) => (this.level.versions[file] = version));
    this.settled = saving.then(note, () => {}).then(() => this.saving--);
    return saving;
  }

  #enable() {
    [this.#done, this.#undone].forEach((steps, index) => (this.buttons[index].disabled = !steps.length));
  }
}
