// The result of trying one edit in many places, as both the world view and the dungeon view show it.
import { h, notes, quiet, readable } from "./dom.js";
import { colourAt, legend, SIGNED } from "./ramps.js";

const signed = (value) => `${value < 0 ? "−" : "+"}${readable(Math.abs(value))}`;

/** `where(edit)` gives words for an edit's place, and `actionFor(edit)` a button. Returns the panel's parts, and the colour of each site. */
export function whatIf({ effects, best, notes: remarks }, where, actionFor) {
  const reach = effects.reduce((most, effect) => Math.max(most, Math.abs(effect) || 0), 1e-9);
  const lines = best.map((edit, index) => h("div.suggestion", {}, h("p", {}, h("b", {}, `${index + 1}. ${where(edit)}: `), `${signed(edit.effect)} ± ${readable(edit.margin)} `,
    h(edit.is_clear ? "span.good" : "span.quiet", {}, edit.is_clear ? "beyond noise" : "within noise")), actionFor(edit, index)));
  return {
    parts: [legend(SIGNED, -reach, reach, ["hurts", "helps"]), lines, quiet("The map is noisy. The best places were tried again with fresh seeds; ± is a 95% interval."), notes(remarks)],
    colourOf: (site) => (Number.isNaN(effects[site]) ? [0, 0, 0, 0] : [...colourAt(SIGNED, effects[site], -reach, reach), 215]),
  };
}
