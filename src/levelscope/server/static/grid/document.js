// A level that is being edited, as text: its undo history, its draft, and its file on disk.
import { remember } from "../address.js";
import { button, byId, fill, h } from "../dom.js";
import { bind } from "../keys.js";
import { ask, askText, banner, toast } from "../messages.js";
import { call, connection, watch } from "../server.js";

/** Sends `change` whenever `text` has changed. */
export class LevelDocument extends EventTarget {
  #past = [];
  #future = [];
  #edits = Promise.resolve();

  /**
   * `opened` is the server's answer: the file's `text` and `version`, a `draft`, and `save_as` if it must be saved under
   * a new name. `saves_with` names the call that saves it in place, if it is only part of a file.
   * `reopen()` gives that answer again.
   */
  constructor(name, opened, reopen, signal) {
    super();
    Object.assign(this, { name, reopen, signal, saved: opened.text, saveAs: opened.save_as, savesWith: opened.saves_with });
    [this.text, this.version] = opened.draft ?? [opened.text, opened.version];
    this.undoButton = button("Undo", () => this.undo(), { title: "Ctrl+Z" });
    this.redoButton = button("Redo", () => this.redo(), { title: "Ctrl+Y" });
    fill(byId("actions"), this.undoButton, this.redoButton,
      button("Save as…", () => this.save(true)), button("Save", () => this.save(), { className: "primary", title: "Ctrl+S" }));
    if (this.unsaved) {
      this.#past.push(opened.text);
      banner("draft", "These are your unsaved changes from last time.", { Keep: () => {}, "Discard them": () => this.reload() });
    }
    bind(signal, ["Ctrl+S"], "Save", () => void this.save());
    bind(signal, ["Ctrl+Z"], "Undo an edit", () => void this.undo());
    bind(signal, ["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", () => void this.redo());
    connection.addEventListener("restored", () => this.#keepDraft(), { signal });
    this.#watch();
    this.#showState();
  }

  get unsaved() {
    return this.text !== this.saved;
  }

  /** Run `work` after the edits before it, so that quick strokes each start from the last one's result. */
  #inTurn(work) {
    const done = this.#edits.then(work);
    this.#edits = done.catch(() => {});
    return done.then(() => {});
  }

  /** One step of undo. `change` gets the present text and resolves to the new one. */
  edit(change) {
    return this.#inTurn(async () => {
      const text = await change(this.text);
      if (text !== this.text) {
        this.#past.push(this.text);
        this.#future = [];
      }
      this.#set(text);
    });
  }

  undo() {
    return this.#inTurn(() => this.#past.length && (this.#future.push(this.text), this.#set(this.#past.pop())));
  }

  redo() {
    return this.#inTurn(() => this.#future.length && (this.#past.push(this.text), this.#set(this.#future.pop())));
  }

  reload() {
    return this.edit(async () => {
      const opened = await this.reopen(this.name);
      Object.assign(this, { saved: opened.text, version: opened.version, saveAs: opened.save_as });
      banner("disk");
      return opened.text;
    });
  }

  save(underNewName = false) {
    return this.#inTurn(async () => {
      const name = underNewName || this.saveAs ? await askText("Save as", "Save", this.saveAs ?? this.name) : this.name;
      if (!name) return;
      const inPlace = name === this.name && !this.saveAs;
      const write = (base) => call((inPlace && this.savesWith) || "files.save", { name, text: this.text, base });
      let version;
      try {
        version = await write(inPlace ? this.version : null);
      } catch (error) {
        if (!error.conflict) throw error;
        const seen = await call("files.version", { name });
        const loss = inPlace && this.savesWith ? "Saving would replace this level in it, and keep the rest." : "Saving would replace what is in it now.";
        if ((await ask(error.message, h("p", {}, loss), ["Cancel", "Replace it"])) !== "Replace it") return;
        version = await write(seen);
        if (inPlace && this.savesWith) this.reload();
      }
      Object.assign(this, { saved: this.text, version, saveAs: null });
      this.#keepDraft();
      if (name !== this.name) this.#rename(name);
      for (const shown of ["disk", "draft"]) banner(shown);
      this.#showState();
      toast(`Saved ${name}`);
    });
  }

  #rename(name) {
    this.name = name;
    remember({ open: name, level: null });
    fill(byId("title"), name);
    this.#watch();
  }

  #watch() {
    this.watching?.abort();
    this.watching = new AbortController();
    watch(this.name, AbortSignal.any([this.signal, this.watching.signal]), () => this.version, (version) => this.#inTurn(() => {
      if (version === null || version === this.version) return;
      if (!this.unsaved) return void this.reload();
      banner("disk", "The file has changed on disk, and you have unsaved changes.", { "Load the file": () => this.reload(), "Keep mine": () => {} });
    }));
  }

  #set(text) {
    this.text = text;
    this.#keepDraft();
    this.#showState();
    this.dispatchEvent(new Event("change"));
  }

  #keepDraft() {
    call("files.keep_draft", { name: this.name, draft: this.unsaved ? [this.text, this.version] : null });
  }

  #showState() {
    if (this.signal.aborted) return;
    byId("title").classList.toggle("unsaved", this.unsaved);
    this.undoButton.disabled = !this.#past.length;
    this.redoButton.disabled = !this.#future.length;
  }
}
