// The keyboard. Each binding has a description, so that `?` can list them all.
import { h, valueTable } from "./dom.js";
import { ask, toast } from "./messages.js";
import { isOnline } from "./server.js";

const bindings = new Set();
export const held = new Set();

export const isTyping = ({ target }) =>
  target.matches?.("textarea, select, input:not([type=checkbox], [type=range])") || !!document.querySelector("dialog[open]");

function nameOf(event) {
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  return event.ctrlKey || event.metaKey ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key;
}

/** `act` gets the index of the key that was pressed, and may return false to pass it on. */
export function bind(signal, keys, description, act, shown = keys.join(" ")) {
  const binding = { keys, description, act, shown };
  bindings.add(binding);
  signal?.addEventListener("abort", () => bindings.delete(binding));
}

export const describe = (signal, shown, description) => bind(signal, [], description, null, shown);

export function showKeys() {
  const rows = [...bindings].map(({ shown, description }) => [h("kbd", {}, shown), description]);
  ask("Keys", valueTable(rows), ["Close"]);
}

addEventListener("keydown", (event) => {
  const name = nameOf(event);
  if (isTyping(event) && name !== "Ctrl+S") return;
  held.add(event.code);
  for (const { keys, act } of bindings) {
    if (keys.includes(name) && !isOnline()) {
      if (name === "Ctrl+S") toast("Not saved: the studio's server has stopped.", true);
      return event.preventDefault();
    }
    if (keys.includes(name) && act(keys.indexOf(name)) !== false) return event.preventDefault();
  }
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());
// A clicked button must not keep the focus, or Space and Enter would press it again.
addEventListener("click", ({ detail: clicks, target }) => {
  const control = clicks && target instanceof Element && target.closest("button, [type=checkbox], [type=range]");
  if (control instanceof HTMLElement) control.blur();
});
bind(null, ["?"], "List the keys", showKeys);
