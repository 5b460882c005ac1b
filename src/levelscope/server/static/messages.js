// Telling and asking the user.
import { button, byId, h, quiet, row } from "./dom.js";

export function toast(text, isError = false) {
  const toasts = byId("toasts");
  [...toasts.children].find((old) => old.textContent === text)?.remove();
  const element = h(isError ? "div.toast.error" : "div.toast", { role: isError ? "alert" : "status" }, text);
  element.onclick = () => element.remove();
  toasts.append(element);
  setTimeout(() => element.remove(), isError ? 12000 : 3000);
}

/** A strip under the header. `actions` maps labels to functions. It goes with its view, unless it is `lasting`. */
export function banner(name, text, actions = {}, { lasting = false } = {}) {
  byId(`banner-${name}`)?.remove();
  if (!text) return;
  const closing = (act) => () => {
    banner(name);
    return act();
  };
  const buttons = Object.entries(actions).map(([label, act]) => button(label, closing(act)));
  byId("banners").append(h(lasting ? "div.banner.lasting" : "div.banner", { id: `banner-${name}`, role: "status" }, text, buttons));
}

/** Resolves to the label of the chosen button, or null. The first is the default. */
export function ask(title, content, labels) {
  const buttons = labels.map((value, index) => h(index ? "button" : "button.primary", { value }, value));
  const dialog = h("dialog", {}, h("form", { method: "dialog" }, h("h2", {}, title), content, row(buttons)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "Cancel" ? null : dialog.returnValue || null);
    };
  });
}

export async function askText(title, label, value = "", why = "") {
  const input = h("input", { value, "aria-label": title, spellcheck: false });
  const answer = ask(title, [why && quiet(why), input], [label, "Cancel"]);
  input.select();
  return (await answer) && input.value.trim();
}
