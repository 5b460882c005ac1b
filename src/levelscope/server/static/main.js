// Opens the view that the URL names. A view is a module with `show(root, name, signal)`; the signal ends it.
import { go, recall } from "./address.js";
import { byId, fill, h } from "./dom.js";
import { draftsOf, unsavedWork } from "./drafts.js";
import { openDropped } from "./drops.js";
import { showKeys } from "./keys.js";
import { banner, toast } from "./messages.js";
import { call, connection, follow, isOnline, Stale } from "./server.js";

const VIEWS = { gallery: "./gallery.js", pack: "./pack.js", project: "./project.js", puzzle: "./puzzle/view.js", world: "./world/view.js", dungeon: "./dungeon/view.js" };
let current;

/** A draft says which editor it needs, as its file may be gone. */
async function kindOf(name, signal) {
  const draft = recall("draft") && (await draftsOf(name, signal)).find(({ id }) => id === recall("draft"));
  if (draft) return draft.game === "dungeon" ? "dungeon" : "puzzle";
  return recall("as") ?? call("files.kind", { name }, { signal });
}

async function open() {
  current?.abort();
  const { signal } = (current = new AbortController());
  const name = recall("open");
  const root = fill(byId("view"));
  fill(byId("actions"));
  fill(byId("banners"), [...document.querySelectorAll(".banner.lasting")]);
  fill(byId("title"), name).className = "";
  document.title = name ? `${name} · Levelscope` : "Levelscope";
  try {
    const kind = name ? await kindOf(name, signal) : "gallery";
    const view = await import(VIEWS[kind] ?? VIEWS.gallery);
    if (!signal.aborted) await view.show(root, name, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Stale || !isOnline()) return connection.addEventListener("restored", open, { signal });
    const drafts = name ? await draftsOf(name, signal) : [];
    fill(root, h("div.failure", { role: "alert" }, h("b", {}, "This cannot be opened"), error.message, unsavedWork(drafts), h("a.good", { href: "#" }, "Back to all levels")));
    if (name) reopenWhenMended(name, signal);
  }
}

function reopenWhenMended(name, signal) {
  const versions = new Set();
  call("files.watch", { name }, { signal, onItem: ({ version }) => versions.add(version).size > 1 && go() }).catch(() => {});
  connection.addEventListener("restored", () => go(), { signal });
}

function showCompiling(left) {
  const words = `This is the first run, so Levelscope is compiling for this machine in the background (${left} to go). You can start now, but answers are slow until it is done.`;
  const shown = byId("banner-compiling");
  if (shown && left) shown.textContent = words;
  else banner("compiling", left && words, {}, { lasting: true });
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Stale) return event.preventDefault();
  // The library's refusals are plain Errors. Anything else is a fault of the page, and stays in the console too.
  if (event.reason?.name === "Error") event.preventDefault();
  toast(event.reason?.message ?? `${event.reason}`, true);
});
addEventListener("error", (event) => toast(event.message, true));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  openDropped([...event.dataTransfer.files]);
});
addEventListener("hashchange", open);
byId("help").onclick = showKeys;
open();
follow("precompile.watch", {}, new AbortController().signal, showCompiling);
