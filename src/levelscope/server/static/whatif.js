// The result of trying one edit in many places, as both the world view and the dungeon view show it.
import { h, notes, quiet, readable } from "./dom.js";
import { colourAt, legend, SIGNED } from "./ramps.js";

const signed = (value) => `${value < 0 ? "−" : "+"}${readable(Math.abs(value))}`;

/** How much an edit is sure to do, in a `unit` if it has one. */
export const effectOf = ({ effect, margin, is_clear: isClear }, unit = "") =>
  [`${signed(effect)} ± ${readable(margin)}${unit} `, h(isClear ? "span.good" : "span.quiet", {}, isClear ? "beyond noise" : "within noise")];

/**
 * `where(edit)` gives words for an edit's place, `promise(edit)` for what it does, and `actionFor(edit)` a button.
 * Returns the panel's parts, and the colour of each site.
 */
export function whatIf({ effects, best, notes: remarks }, where, actionFor, promise = (edit) => effectOf(edit)) {
  const reach = effects.reduce((most, effect) => Math.max(most, Math.abs(effect) || 0), 1e-9);
  const lines = best.map((edit, index) => h("div.suggestion", {}, h("p", {}, h("b", {}, `${index + 1}. ${where(edit)}: `), promise(edit)), actionFor(edit, index)));
  return {
    parts: [legend(SIGNED, -reach, reach, ["hurts", "helps"]), lines, quiet("The map is noisy. The best places were tried again with fresh seeds; ± is a 95% interval."), notes(remarks)],
    colourOf: (site) => (Number.isNaN(effects[site]) ? [0, 0, 0, 0] : [...colourAt(SIGNED, effects[site], -reach, reach), 215]),
  };
}
