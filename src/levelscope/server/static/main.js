// Opens the view that the URL names. A view is a module with `show(root, name, signal)`; the signal ends it.
import { linkTo, recall } from "./address.js";
import { byId, fill, h } from "./dom.js";
import { showKeys } from "./keys.js";
import { toast } from "./messages.js";
import { call, Stale } from "./server.js";

const VIEWS = { gallery: "./gallery.js", puzzle: "./puzzle/view.js", world: "./world/view.js", dungeon: "./dungeon/view.js" };
let current;

async function open() {
  current?.abort();
  const { signal } = (current = new AbortController());
  const name = recall("open");
  const root = fill(byId("view"));
  for (const id of ["actions", "banners"]) fill(byId(id));
  fill(byId("title"), name).className = "";
  document.title = name ? `${name} · Levelscope` : "Levelscope";
  try {
    const kind = name ? (recall("as") ?? (await call("files.kind", { name }, { signal }))) : "gallery";
    const view = await import(VIEWS[kind] ?? VIEWS.gallery);
    if (!signal.aborted) await view.show(root, name, signal);
  } catch (error) {
    if (signal.aborted) return;
    const reason = error instanceof Stale ? "The connection was lost. Reload the page." : error.message;
    fill(root, h("div.failure", { role: "alert" }, h("b", {}, "This cannot be opened"), reason, h("a.good", { href: "#" }, "Back to all levels")));
  }
}

/** Files that are dropped together, such as a .gltf and its .bin, are all copied in, and the level among them opens. */
async function openDropped(files) {
  const names = [];
  for (const file of files) {
    await call("files.require_upload_size", { name: file.name, size: file.size });
    const answer = await (await fetch(`upload?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file })).json();
    if (answer.error) throw new Error(answer.error);
    names.push(answer.name);
  }
  const kinds = await Promise.all(names.map((name) => call("files.kind", { name }).catch(() => null)));
  if (names.length) location.hash = linkTo({ open: names[Math.max(kinds.findIndex(Boolean), 0)] });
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
