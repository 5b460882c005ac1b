// Labelled markers. They are parts of the page over the canvas, so they keep their size and show through walls.
import { fill, h } from "../dom.js";
import * as THREE from "../vendor/three.js";

const [LETTER_WIDTH, HEIGHT] = [6.5, 20]; // in pixels

export class Pins {
  element = h("div.pins");
  #named = new Map();
  #all = [];

  constructor(onChange) {
    this.onChange = onChange;
  }

  /** Put `pins`, each `{spot, label, colour, isMinor}`, in place of the last ones with this name. */
  set(name, pins) {
    this.#named.set(name, pins.map(({ spot, label, colour, isMinor = false }) => {
      const element = h(isMinor ? "span.pin.minor" : "span.pin", { hidden: true, "data-name": name }, label);
      element.style.background = colour;
      return { element, isMinor, position: new THREE.Vector3(...spot), width: 12 + LETTER_WIDTH * label.length };
    }));
    this.#all = [...this.#named.values()].flat().sort((one, other) => one.isMinor - other.isMinor);
    fill(this.element, this.#all.map(({ element }) => element));
    this.onChange();
  }

  /** Pins on one spot are stacked, so that each can be read. A minor one gives way to any that it would cover. */
  project(camera, viewWidth, viewHeight) {
    const taken = [];
    for (const { element, isMinor, position, width } of this.#all) {
      const { x, y, z } = position.clone().project(camera), [left, top] = [((1 + x) * viewWidth) / 2, ((1 - y) * viewHeight) / 2];
      const covers = (other) => Math.abs(other.left - left) < (other.width + width) / 2 && Math.abs(other.top - top) < HEIGHT;
      element.hidden = Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) > 1 || (isMinor && taken.some(covers));
      if (element.hidden) continue;
      const under = taken.filter((other) => Math.hypot(other.left - left, other.top - top) < 12).length;
      taken.push({ left, top, width });
      Object.assign(element.style, { left: `${left}px`, top: `${top - HEIGHT * under}px` });
    }
  }
}
