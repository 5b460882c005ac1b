// A review's findings, as every view lists them.
import { button, capital, counted, h } from "./dom.js";

export const COLOURS = { fault: "#ff8a80", unknown: "#c9a2ff", warning: "#ffd166", fact: "#c5cddd", route: "#3ddc84" };
const NAMED = ["fault", "unknown", "warning"];

/** Findings get numbers, and facts letters. */
export const labelled = (all) => ({
  findings: all.filter(({ severity }) => severity !== "fact").map((one, index) => ({ ...one, label: `${index + 1}` })),
  facts: all.filter(({ severity }) => severity === "fact").map((one, index) => ({ ...one, label: String.fromCharCode(97 + index) })),
});

export function headline(findings) {
  const counts = NAMED.map((severity) => [findings.filter((one) => one.severity === severity).length, severity]);
  const words = counts.filter(([count]) => count).map((pair) => counted(...pair)).join(", ") || "No fault was found";
  return h("b", { className: `toned ${findings[0]?.severity ?? "good"}` }, words);
}

/** With `onclick` it is a button, and `title` says what that does. */
export function findingEntry({ message, severity, label }, onclick, title = "Go there") {
  const badge = h("span.badge", { title: severity }, label);
  badge.style.background = COLOURS[severity];
  const parts = [badge, h("span", {}, NAMED.includes(severity) && h("b", {}, `${capital(severity)}. `), capital(message))];
  return onclick ? button(parts, onclick, { className: "finding", title }) : h("div.finding", {}, parts);
}
