// Colour scales and their legend.
import { button, h, readable } from "./dom.js";

function ramp(...stops) {
  const colours = stops.map((hex) => [0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  return Array.from({ length: 256 }, (_, index) => {
    const position = (index / 255) * (colours.length - 1);
    const low = Math.min(Math.floor(position), colours.length - 2);
    return colours[low].map((part, channel) => Math.round(part + (colours[low + 1][channel] - part) * (position - low)));
  });
}

export const VIRIDIS = ramp("440154", "46327e", "365c8d", "277f8e", "1fa187", "4ac16d", "a0da39", "fde725");
export const SIGNED = ramp("2166ac", "92c5de", "f7f7f7", "f4a582", "b2182b");

export const colourAt = (colours, value, low, high) =>
  colours[Math.min(Math.max(Math.round(((value - low) / (high - low || 1)) * 255), 0), 255)];

/** The 1st and the 99th percentile of the `values` at some indices, so that a few outliers don't flatten the colours. */
export function usualRange(values, indices) {
  const sorted = Float32Array.from(indices, (index) => values[index]).sort();
  return [0.01, 0.99].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
}

/** `words` say what each end is. */
export function legend(colours, low, high, words) {
  const canvas = h("canvas", { width: 256, height: 1 });
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(colours.flatMap((rgb) => [...rgb, 255])), 256), 0, 0);
  const ends = (texts) => h("div", {}, texts.map((text) => h("span", {}, text)));
  return h("div.legend", {}, canvas, ends([low, high].map(readable)), ends(words));
}

/** Buttons for the lowest and the highest of the `values` at some indices, as `show` last gave them. `goTo` gets the index and a label. */
export function extremes(goTo) {
  const ends = Object.entries({ Lowest: -1, Highest: 1 }).map(([name, sign]) => ({ name, sign, index: 0, value: h("span") }));
  const buttons = ends.map((end) => button([h("span", {}, end.name), end.value], () => goTo(end.index, `${end.name}: ${end.value.textContent}`), { title: "Go there" }));
  const element = h("div.list", { hidden: true }, buttons);
  const show = (values, indices) => {
    element.hidden = !indices.length;
    for (const end of indices.length ? ends : []) {
      end.index = indices.reduce((best, next) => (end.sign * values[next] > end.sign * values[best] ? next : best));
      end.value.textContent = readable(values[end.index]);
    }
  };
  return Object.assign(element, { show });
}
