// Opens a level in the world view, and again whenever its files change. A fault in them never leaves a dead end.
import { recall, recallNumbers, remember } from "../address.js";
import { byId, fill, h, quiet } from "../dom.js";
import { banner } from "../messages.js";
import { call, connection, follow, Newest, Stale } from "../server.js";
import { History } from "./history.js";
import { fillProject, Reading, READING_KEYS, recallReading } from "./reading.js";
import { World } from "./world.js";

export async function show(root, name, signal) {
  fill(root, h("div.failure.quiet", {}, "Reading the level…"));
  await new OpenLevel(root, name, signal).open();
}

/** The level's files, and the World that shows them. That lasts through each new reading, and so do its controls. */
class OpenLevel {
  entry = ""; // The map's own name, by which it is followed when its number in the file changes.
  #shown;
  #isForgotten = false; // By a server that has started again.
  #world = null;
  #watched = new Set();

  constructor(root, name, signal) {
    this.root = root;
    this.name = name;
    this.signal = signal;
    this.job = new Newest(signal);
    this.waiting = new Newest(signal);
    this.history = new History(this);
    this.reading = new Reading(this);
    connection.addEventListener("restored", () => this.open({ isAfresh: true }), { signal });
  }

  /** Make a call that changes the level's settings, and once `onSaved` has run, begin to read it again. */
  async change(method, params, onSaved = () => {}) {
    await this.history.save(method, params);
    if (this.signal.aborted) return;
    onSaved();
    this.open();
  }

  /** If it fails, the level stays as it was last shown, unless the server has forgotten that. */
  async open({ isAfresh = false } = {}) {
    this.#isForgotten ||= isAfresh;
    this.waiting.cancel();
    this.#world?.expire();
    const asked = { name: this.name, entry: this.entry, centre: recallNumbers("centre"), reading: recallReading() };
    const { opened, problem } = await this.#attempt(asked);
    if (opened) return this.#showWorld(opened);
    const choices = await this.job.call("reading.choices", { name: this.name });
    if (this.#world && !this.#isForgotten) {
      this.#watch(choices);
      return banner("level", `${problem}. This is the level as it last opened.`);
    }
    if (READING_KEYS.some(recall)) {
      const usual = await this.#attempt({ name: this.name, entry: this.entry });
      if (usual.opened) {
        remember(Object.fromEntries(READING_KEYS.map((key) => [key, null])));
        return this.#showWorld(usual.opened, `${problem}. The level is shown with its usual settings.`);
      }
    }
    const bare = choices.versions[choices.side_file] && (await this.#attempt({ ...asked, without_side_file: true }));
    if (bare?.opened) return this.#showWorld(bare.opened, `${problem}. The level is shown without its side file, until that is mended.`);
    this.#showFailure(choices, problem);
  }

  async #attempt(asked) {
    try {
      return { opened: await this.job.call("world.open", asked) };
    } catch (error) {
      if (error instanceof Stale) throw error;
      return { problem: error.message.replace(/\.$/, "") };
    }
  }

  async #showWorld(opened, warning) {
    banner("level", warning);
    if (opened.name !== this.name) {
      remember({ open: opened.name });
      fill(byId("title"), opened.name);
    }
    this.name = opened.name;
    this.entry = opened.entry;
    this.#isForgotten = false;
    this.#watch(opened);
    this.reading.show(opened);
    if (!this.#world) {
      this.#shown = new AbortController();
      this.#world = new World(this, opened, AbortSignal.any([this.signal, this.#shown.signal]));
    }
    await this.#world.load(opened);
  }

  #showFailure(choices, problem) {
    this.#shown?.abort();
    this.#world = null;
    this.#watch(choices);
    this.reading.show(choices);
    banner("level");
    const failure = h("div.failure", { role: "alert" }, h("b", {}, "This cannot be opened"), `${problem}.`,
      quiet("It opens by itself once its files are mended."), h("a.good", { href: "#" }, "Back to all levels"));
    fill(byId("actions"), choices.side_file && this.history.buttons);
    fill(this.root, h("aside", {}, fillProject(h("section"), this.name, choices), this.reading.element), h("div.middle", {}, failure));
  }

  #watch({ versions }) {
    this.versions = versions;
    this.waiting.call("world.wait_for_sources", { name: this.name }).then(() => this.open());
    for (const name of Object.keys(versions).filter((one) => !this.#watched.has(one))) {
      this.#watched.add(name);
      follow("files.watch", { name }, this.signal, async ({ version }) => {
        if (version === this.versions[name]) return;
        while (this.history.saving) await this.history.settled; // A save of our own is no news, and a refused one has put the file back.
        if ((await call("files.version", { name }, { signal: this.signal })) !== this.versions[name]) await this.open();
      });
    }
  }
}
