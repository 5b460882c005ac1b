// Opens a level in the world view, and again whenever its files change. A fault in them never leaves a dead end.
import { recallNumbers, remember } from "../address.js";
import { byId, fill, h, quiet } from "../dom.js";
import { banner } from "../messages.js";
import { call, connection, follow, Newest, Stale } from "../server.js";
import { History } from "./history.js";
import { Reading, recallReading } from "./reading.js";
import { World } from "./world.js";

export async function show(root, name, signal) {
  fill(root, h("div.failure.quiet", {}, "Reading the level…"));
  await new OpenLevel(root, name, signal).open();
}

/** It outlasts each World, which shows the level as it was read once. */
class OpenLevel {
  tool = "see";
  entry = ""; // The map's own name, by which it is followed when its number in the file changes.
  #shown;
  #world = null;
  #watched = false;

  constructor(root, name, signal) {
    this.root = root;
    this.name = name;
    this.signal = signal;
    this.job = new Newest(signal);
    this.history = new History(this);
    connection.addEventListener("restored", () => this.open({ isAfresh: true }), { signal });
  }

  /** If it fails, the level stays as it was last shown, unless the server has forgotten that. */
  async open({ isAfresh = false } = {}) {
    if (isAfresh) this.#world = null;
    const asked = { name: this.name, entry: this.entry, centre: recallNumbers("centre"), reading: recallReading() };
    const { opened, problem } = await this.#attempt(asked);
    if (opened) return this.#showWorld(opened);
    const choices = await this.job.call("reading.choices", { name: this.name });
    this.#watch(choices);
    if (this.#world) return banner("level", `${problem}. This is the level as it last opened.`);
    if (Object.keys(asked.reading).length || asked.centre) {
      const usual = await this.#attempt({ name: this.name, entry: this.entry });
      if (usual.opened) {
        remember(Object.fromEntries([...Object.keys(asked.reading), "centre"].map((key) => [key, null])));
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

  /** Ends what was shown before, and gives the signal that will end what comes next. */
  #replace() {
    this.#shown?.abort();
    this.#shown = new AbortController();
    delete this.root.dataset.ready;
    return AbortSignal.any([this.signal, this.#shown.signal]);
  }

  async #showWorld(opened, warning) {
    const scrolls = [...this.root.querySelectorAll("aside")].map((aside) => aside.scrollTop), signal = this.#replace();
    const scrollBack = () => this.root.querySelectorAll("aside").forEach((aside, index) => (aside.scrollTop = scrolls[index] ?? 0));
    banner("level", warning);
    if (opened.name !== this.name) {
      remember({ open: opened.name });
      fill(byId("title"), opened.name);
    }
    this.name = opened.name;
    this.entry = opened.entry;
    this.#watch(opened);
    const world = (this.#world = new World(this, opened, signal));
    scrollBack();
    let parts;
    call("world.watch_parts", {}, { signal, onItem: ({ version }) => (parts ??= version) !== version && this.open() });
    await Promise.all([world.terrain.complete(), call("world.warm", {}, { signal })]);
    this.root.dataset.ready = this.name;
    await world.addWalking();
    if (scrolls.some(Boolean)) scrollBack();
  }

  #showFailure(choices, problem) {
    this.#replace();
    banner("level");
    const failure = h("div.failure", { role: "alert" }, h("b", {}, "This cannot be opened"), `${problem}.`,
      quiet("It opens by itself once its file is mended."), h("a.good", { href: "#" }, "Back to all levels"));
    fill(this.root, h("aside", {}, new Reading(this, choices).element), h("div.middle", {}, failure));
  }

  #watch({ versions, side_file: sideFile }) {
    this.versions = versions;
    this.sideFile = sideFile;
    for (const name of this.#watched ? [] : Object.keys(versions)) {
      follow("files.watch", { name }, this.signal, async ({ version }) => {
        if (version === this.versions[name]) return;
        await this.history.settled; // A save of our own is no news, and a refused one has put the file back.
        if ((await call("files.version", { name }, { signal: this.signal })) !== this.versions[name]) await this.open();
      });
    }
    this.#watched = true;
  }
}
