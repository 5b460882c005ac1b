// A level that is being edited, as text: its undo history, its draft, and its file on disk.
import { go, recall, remember } from "../address.js";
import { button, byId, field, fill, h, quiet, select } from "../dom.js";
import { draftsOf, OwnDraft, reopenDraft } from "../drafts.js";
import { bind } from "../keys.js";
import { ask, askText, banner, toast } from "../messages.js";
import { call, Stale, watch } from "../server.js";

const unlessStale = (error) => {
  if (error instanceof Stale) throw error;
  return error;
};

/** In a file that `has_rules`, the level is the last paragraph of the text. This puts a level under that file's rules and legend. */
function underRulesOf(file, text) {
  const split = (whole) => whole.lastIndexOf("\n\n");
  if (!file.has_rules || !text) return text;
  return file.text.slice(0, split(file.text)) + [...text.slice(split(text))].map((glyph) => file.respelling?.[glyph] ?? glyph).join("");
}

const NOTHING_KNOWN = { rows: "", number: 1, digests: [] };
const LOST = "The file has changed on disk, and it is unclear which of its levels this one has become. This is the level as you had it.";
const ALONE = "Save it alone…";
const HAS_NO_FILE = /^(new|example):/;
const fileOf = (name) => name.replace(/#\d+$/, "");

/** Sends `change` whenever `text` has changed, and `action` with the name of each undo, redo, reload and save. */
export class LevelDocument extends EventTarget {
  #past = [];
  #future = [];
  #edits = Promise.resolve();
  #disk; // The file's text and version as they are now. The text is null if it is gone or cannot be read.
  #base; // The version that the user has seen. A save over any other asks first.
  #baseText; // The level as that version has it, if that is known.
  #baseIdentity;
  #identity; // What the level is, among those of its file. Its number is not to be trusted once the file changes.
  #isLost = false; // It is unclear which of the file's levels this is.
  #isEdited = false; // Until it is, the document follows its file.
  #extras = {};
  mayEdit = () => true; // The editor's say, as nothing is edited during a play.
  undoMove = () => false; // The editor may take Ctrl+Z for a play, and then gives true.

  /** Opens the draft that the URL names, or else the file, with any unsaved changes that were made to that very file. */
  static async open(method, name, signal) {
    const read = (file, more) => call(method, { name: file, ...more }, { signal });
    const drafts = await draftsOf(name, signal), named = drafts.find(({ id }) => id === recall("draft"));
    name = named?.name ?? name;
    const was = named?.state === "unclear" ? (named.identity ?? NOTHING_KNOWN) : undefined;
    const file = await read(name, { was }).catch(unlessStale);
    const free = drafts.filter(({ isOpen }) => !isOpen), fits = ({ game }) => game === file.game?.name;
    const draft = named ?? free.find((each) => each.state === "current" && fits(each));
    if (!draft && file instanceof Error) throw file;
    const opened = !draft || fits(draft) ? file : { ...(await read(name, { game: draft.game, text: draft.text })), text: null };
    const document = new LevelDocument(name, opened, draft, read, signal);
    const others = drafts.filter((each) => each !== draft && each.state !== "new"), other = others.find(({ isOpen }) => !isOpen);
    if (other) {
      const words = other.state === "current" ? "There are other unsaved changes to this level." : "There are unsaved changes to an earlier file of this name.";
      banner("others", words, { "Open them": () => reopenDraft(other), "Not now": () => {} });
    } else if (others.length) banner("others", "Another tab has unsaved changes to this level.", { OK: () => {} });
    return document;
  }

  /**
   * `opened` is the server's answer: the file's `text` and `version`, its `endings`, and `save_as` if it must be saved
   * under a new name. `saves_with` names the call that saves it in place, if it is only part of a file.
   * `read(name)` gives that answer again.
   */
  constructor(name, opened, draft, read, signal) {
    super();
    this.name = name;
    this.opened = opened;
    this.read = read;
    this.signal = signal;
    this.text = draft?.text ?? opened.text;
    this.draft = new OwnDraft(draft, signal);
    this.earlierDraft = draft;
    this.#extras = { pattern: draft?.pattern };
    this.#know(opened);
    if (opened.is_lost) this.#lose(opened, draft.identity ?? NOTHING_KNOWN);
    this.#base = draft ? draft.base : opened.version;
    this.#baseIdentity = draft?.identity;
    this.#baseText = this.#base === opened.version ? opened.text : null;
    this.undoButton = button("Undo", () => this.undo(), { title: "Ctrl+Z" });
    this.redoButton = button("Redo", () => this.redo(), { title: "Ctrl+Y" });
    fill(byId("actions"), this.undoButton, this.redoButton,
      button("Save as…", () => this.save(true)), button("Save", () => this.save(), { className: "primary", title: "Ctrl+S" }));
    this.#isEdited = this.unsaved;
    if (draft) this.#announce(draft);
    bind(signal, ["Ctrl+S"], "Save", () => void this.save());
    bind(signal, ["Ctrl+Z"], "Undo an edit", () => void (this.undoMove() || this.undo()));
    bind(signal, ["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", () => void this.redo());
    if (opened.text !== null) this.#moveTo(name);
    this.#showState();
  }

  get unsaved() {
    return this.text !== this.#disk.text;
  }

  get hasOwnFile() {
    return this.#disk.text !== null && !HAS_NO_FILE.test(this.name);
  }

  #know({ text, version, save_as: saveAs, identity }) {
    this.#disk = { text, version };
    this.saveAs = saveAs;
    this.#identity = identity;
    this.#isLost = false;
  }

  #lose(file, identity) {
    this.#know({ ...file, text: null, identity });
    this.#isLost = true;
    banner("disk", LOST, { "Save it…": () => this.save(), "See the file's levels": () => go({ open: fileOf(this.name) }) });
  }

  #announce(draft) {
    if (!this.unsaved) return this.#keepDraft();
    if (this.#isLost) return;
    if (this.#disk.text === null) {
      return banner("draft", `These are your unsaved changes. Their file ${draft.state === "gone" ? "is gone" : "can no longer be read as this level"}.`, { "Save as…": () => this.save() });
    }
    this.#past.push(this.#disk.text);
    const since = draft.state === "changed" ? " The file has changed on disk since." : "";
    banner("draft", `These are your unsaved changes from last time.${since}`, { Keep: () => {}, "Discard them": () => this.reload() });
  }

  /** Run `work` after the edits before it, so that quick strokes each start from the last one's result. */
  #inTurn(work) {
    const done = this.#edits.then(work);
    this.#edits = done.catch(() => {});
    return done.then(() => {});
  }

  #did(action) {
    this.dispatchEvent(new CustomEvent("action", { detail: action }));
  }

  /** One step of undo. `change` gets the present text and resolves to the new one. */
  edit(change) {
    return this.#inTurn(async () => this.#step(await change(this.text)));
  }

  #step(text) {
    if (text !== this.text) {
      this.#past.push(this.text);
      this.#future = [];
    }
    this.#set(text);
  }

  /** What the draft holds beside the level. */
  keepInDraft(extras) {
    this.#extras = extras;
    if (this.unsaved) this.#keepDraft();
  }

  #travel(from, to, action) {
    if (!this.mayEdit()) return;
    return this.#inTurn(() => {
      if (!from().length) return;
      to().push(this.text);
      this.#did(action);
      this.#set(from().pop());
    });
  }

  undo() {
    return this.#travel(() => this.#past, () => this.#future, "undo");
  }

  redo() {
    return this.#travel(() => this.#future, () => this.#past, "redo");
  }

  reload() {
    return this.#inTurn(async () => {
      await this.#follow();
      if (!this.#isLost) this.#load(await this.read(this.name));
    });
  }

  /** The rules are edited elsewhere, so they always follow the file, and no undo brings old ones back. */
  #takeRules(file) {
    const moved = (text) => underRulesOf(file, text);
    this.opened = file;
    this.text = moved(this.text);
    this.#baseText = moved(this.#baseText);
    this.#past = this.#past.map(moved);
    this.#future = this.#future.map(moved);
  }

  #load(opened) {
    this.#takeRules(opened);
    this.#know(opened);
    banner("disk");
    this.#did("reload");
    this.#step(opened.text);
  }

  save(underNewName = false) {
    return this.#inTurn(async () => {
      const { text } = this;
      if (this.#identity && this.#isEdited) await this.#follow();
      if (!underNewName && !(await this.#findFile())) return;
      const name = await this.#nameToSave(underNewName), saved = name && (await this.#write(name, this.text));
      if (!saved) return;
      const file = "identity" in this.opened && (await this.read(saved.name).catch(() => null));
      if (file?.version === saved.version) this.#takeRules(file);
      this.#know({ text: this.text, version: saved.version, save_as: null, identity: file?.version === saved.version ? file.identity : this.#identity });
      this.#moveTo(saved.name);
      this.#keepDraft();
      for (const shown of ["disk", "draft"]) banner(shown);
      this.#showState();
      this.#did("save");
      if (text !== this.text) this.dispatchEvent(new Event("change"));
      toast(`Saved ${saved.name}`);
    });
  }

  /** A level that is part of a game asks where to go if that file is gone. Resolves to false if the user cancels. */
  async #findFile() {
    const { name, text } = this, was = this.#identity ?? this.#baseIdentity;
    if (!this.opened.has_rules || HAS_NO_FILE.test(name) || (await call("files.version", { name }))) return true;
    const home = await askWhereItWent(fileOf(name), was ? await call("puzzle.homes", { name, was, edited: text }) : []);
    if (home === ALONE) this.saveAs = fileOf(name).replace(/(\.[^./]*)?$/, `-level-${was?.number ?? 1}$1`);
    else if (home) {
      this.#identity = was;
      this.#disk = { text: null, version: null };
      this.#moveTo(home);
      await this.#follow();
    }
    return !!home;
  }

  async #nameToSave(underNewName) {
    if (!underNewName && !this.saveAs) return this.name;
    const why = this.saveAs && this.hasOwnFile && "The editor could not write this file back as it is, so it leaves that alone and makes a new one.";
    const typed = await askText("Save as", "Save", this.saveAs ?? this.name, why);
    if (!typed || (typed === this.name && !this.saveAs)) return typed;
    return call("files.name_to_save", { typed, endings: this.opened.endings });
  }

  /** Resolves to the `name` and the `version` that were saved, or to null if the user chose not to. */
  async #write(name, text) {
    const inPlace = name === this.name && !this.saveAs, method = (inPlace && this.opened.saves_with) || "files.save";
    const isPart = method !== "files.save";
    let title;
    try {
      if (!(isPart && this.#isLost)) return { name, version: await call(method, { name, text, base: inPlace ? this.#base : null }) };
    } catch (error) {
      if (!error.conflict) throw error;
      title = error.message;
    }
    const stake = await call("files.at_stake", { name });
    if (isPart && stake.version !== this.#disk.version) {
      await this.#follow();
      if (stake.version !== this.#disk.version || this.#disk.text !== null) return this.#write(this.name, this.text);
    }
    const choice = isPart && this.#disk.text === null ? await askWhichLevel(name, stake) : await askToReplace(title, name, stake, isPart);
    if (!choice) return null;
    if (choice === stake.free_name) return { name: choice, version: await call("files.save", { name: choice, text, base: null }) };
    await call("files.keep_copy", { name: choice });
    return { name: choice, version: await call(method, { name: choice, text, base: stake.version }) };
  }

  #moveTo(name) {
    this.name = name;
    if (this.signal.aborted) return;
    remember({ open: name });
    fill(byId("title"), name);
    document.title = `${name} · Levelscope`;
    this.watching?.abort();
    this.watching = new AbortController();
    const signal = AbortSignal.any([this.signal, this.watching.signal]);
    watch(name, signal, () => this.#disk.version, () => this.#inTurn(() => signal.aborted || this.#follow()));
  }

  /** Take up what has happened to the file, if anything. The level keeps its identity, whatever its number becomes. */
  async #follow() {
    const version = await call("files.version", { name: this.name });
    if (version === this.#disk.version) return;
    const file = await this.read(this.name, { was: this.#identity, edited: this.opened.has_rules ? this.text : undefined }).catch(unlessStale);
    if (file.game?.name !== this.opened.game.name) {
      this.#know({ text: null, version, save_as: this.saveAs, identity: this.#identity });
      const fault = file instanceof Error ? `cannot be read: ${file.message}` : "now holds another kind of level";
      banner("disk", `The file ${version === null ? "has been moved or deleted" : fault}. This is the level as you had it.`);
    } else if (file.is_lost && (this.#isEdited || this.#identity.digests.length > 1)) {
      this.#takeRules(file);
      this.#lose(file, this.#identity);
      this.#set(this.text);
    } else {
      if (file.name && file.name !== this.name) this.#moveTo(file.name);
      if (!this.#isEdited || file.text === underRulesOf(file, this.text)) this.#load(file);
      else this.#keepEditsOver(file);
    }
    this.#showState();
  }

  /** There is a conflict only if this very level has changed in the file, and not its rules or another level. */
  #keepEditsOver(file) {
    this.#takeRules(file);
    this.#know(file);
    const conflicts = file.text !== this.#baseText;
    if (!conflicts) this.#base = file.version;
    banner("disk", conflicts && "The file has changed on disk, and you have unsaved changes.", { "Load the file": () => this.reload(), "Keep mine": () => {} });
    this.#did("reload");
    this.#set(this.text);
  }

  #set(text) {
    this.text = text;
    this.#keepDraft();
    this.#showState();
    this.dispatchEvent(new Event("change"));
  }

  #keepDraft() {
    this.#isEdited = this.unsaved;
    if (!this.unsaved) [this.#base, this.#baseText] = [this.#disk.version, this.#disk.text];
    if (this.#base === this.#disk.version) this.#baseIdentity = this.#identity;
    this.draft.keep(this.unsaved ? { name: this.name, text: this.text, base: this.#base, game: this.opened.game.name, identity: this.#baseIdentity, ...this.#extras } : null);
  }

  #showState() {
    if (this.signal.aborted) return;
    byId("title").classList.toggle("unsaved", this.unsaved);
    this.undoButton.disabled = !this.#past.length;
    this.redoButton.disabled = !this.#future.length;
  }
}

/** Resolves to one of the `homes`, to ALONE, or to null. */
async function askWhereItWent(file, homes) {
  const title = `${file} has been moved or deleted`, alone = "Saved alone, it makes a new game with no other level.";
  if (!homes.length) return ask(title, h("p", {}, `No other game in the folder has this level. Put the file back to save it there. ${alone}`), ["Cancel", ALONE]);
  const picker = select(homes.map((home) => [home, home]), homes[0]);
  const answer = await ask(title, [field("It is now", picker), quiet(`Saving it there keeps the rest of that file. ${alone}`)], ["Save it there", ALONE, "Cancel"]);
  return answer && (answer === ALONE ? ALONE : picker.value);
}

/** Resolves to the name of the level to replace, a free name, or null. */
async function askWhichLevel(name, { levels, free_name: freeName, copies }) {
  const numbers = Array.from({ length: levels }, (_, index) => [index + 1, `${index + 1} of ${levels}`]);
  const picker = select(numbers, name.match(/#(\d+)$/)?.[1] ?? 1, () => {}), apart = `Save as ${freeName.split("/").at(-1)}`;
  const content = [h("p", {}, "The levels in the file have changed, and this one can no longer be told from the others."), field("Level to replace", picker), quiet(`A copy of a replaced file is kept in ${copies}.`)];
  const answer = await ask("Which level is this?", content, ["Cancel", apart, "Replace that level"]);
  return answer && (answer === apart ? freeName : `${fileOf(name)}#${picker.value}`);
}

/** Resolves to the name, a free name, or null. With `isPart`, a save changes only one level of the file. */
async function askToReplace(title, name, { levels, free_name: freeName, copies }, isPart) {
  const losesMany = levels > 1 && !isPart;
  const loss = losesMany ? `It is a collection of ${levels} levels. Saving would replace all of them with this one.`
    : isPart ? "Saving would replace this level in it, and keep the rest." : "Saving would replace what is in it now.";
  const apart = `Save as ${freeName.split("/").at(-1)}`, replace = losesMany ? `Replace all ${levels}` : "Replace it";
  const answer = await ask(title, [h("p", {}, loss), quiet(`A copy of a replaced file is kept in ${copies}.`)], ["Cancel", apart, replace]);
  return answer && (answer === apart ? freeName : name);
}
