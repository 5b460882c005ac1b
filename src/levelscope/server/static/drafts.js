// Unsaved work: an editor's own draft, and the gallery's list of them all.
import { go, linkTo, recall, remember } from "./address.js";
import { button, fill, h } from "./dom.js";
import { ask } from "./messages.js";
import { atRisk, call, connection, isOnline } from "./server.js";

const STATES = {
  new: "never saved", current: "unsaved changes", changed: "its file has changed since", gone: "its file is gone",
  unclear: "its level can no longer be found in its file", damaged: "damaged, or from a newer Levelscope",
};

const viewOf = ({ id, name }) => ({ open: name, draft: id });
export const reopenDraft = (draft) => go(viewOf(draft));

/** The drafts of a level, or with no name all of them. One that `isOpen` is in an editor in another tab. */
export async function draftsOf(name, signal) {
  const drafts = await call("drafts.listed", { name, id: recall("draft") }, { signal });
  const { held } = await navigator.locks.query();
  return drafts.map((draft) => ({ ...draft, isOpen: held.some((lock) => lock.name === draft.id) }));
}

/** Only one editor ever writes under an id. It holds a lock of that name, which the browser frees if the tab dies. */
export class OwnDraft {
  #id = crypto.randomUUID();
  #replaces;
  #content = null;

  /** `earlier` is the draft that the editor goes on from. If another tab has it open, that tab keeps it. */
  constructor(earlier, signal) {
    this.signal = signal;
    this.#replaces = earlier && !earlier.isOpen ? earlier.id : null;
    const left = new Promise((release) => signal.addEventListener("abort", release));
    for (const id of [this.#id, this.#replaces].filter(Boolean)) navigator.locks.request(id, { mode: "shared" }, () => left);
    remember({ draft: earlier?.id ?? null });
  }

  /** With null there is nothing unsaved. It tries again when the server is back, even if the view has been left. */
  keep(content) {
    this.#content = content;
    if (content && !this.signal.aborted) remember({ draft: this.#id });
    this.#send();
  }

  #send = async () => {
    const draft = this.#content;
    if (draft) atRisk.add(this);
    try {
      await call("drafts.keep", { id: this.#id, draft, replaces: this.#replaces });
    } catch (error) {
      if (isOnline()) throw error;
      return connection.addEventListener("restored", this.#send, { once: true });
    }
    if (draft === this.#content) atRisk.delete(this);
  };
}

async function showRemains({ id, name }) {
  const text = h("textarea", { rows: 14, readOnly: true, value: await call("drafts.remains", { id }), "aria-label": "What is left" });
  await ask(`What is left of ${name}`, text, ["Close"]);
}

export function unsavedWork(drafts) {
  const list = h("div.list", { id: "drafts" }), element = h("div", { hidden: !drafts.length }, h("h2", {}, "Unsaved work"), list);
  fill(list, drafts.map((draft) => {
    const title = draft.state === "new" ? `A new ${draft.game}` : draft.name;
    const when = new Date(1000 * draft.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const discard = async () => {
      if (!(await ask(`Discard this draft of ${title}?`, h("p", {}, "It cannot be brought back."), ["Cancel", "Discard it"]))) return;
      await call("drafts.keep", { id: draft.id, draft: null });
      go({});
    };
    return h("div.entry", {},
      draft.state === "damaged" ? h("b", {}, title) : h("a.good", { href: linkTo(viewOf(draft)) }, h("b", {}, title)),
      h("span.quiet", {}, [STATES[draft.state], when, draft.isOpen && "open in another tab"].filter(Boolean).join(" · ")),
      draft.state === "damaged" ? button("Show what is left", () => showRemains(draft)) : button("Open", () => reopenDraft(draft)),
      button("Discard", discard, { disabled: draft.isOpen }));
  }));
  return element;
}
