// Colour scales and their legend.
import { h, readable } from "./dom.js";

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

export function legend(colours, low, high) {
  const canvas = h("canvas", { width: 256, height: 1 });
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(colours.flatMap((rgb) => [...rgb, 255])), 256), 0, 0);
  return h("div.legend", {}, canvas, h("div", {}, h("span", {}, readable(low)), h("span", {}, readable(high))));
}
