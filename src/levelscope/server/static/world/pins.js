// Labelled markers. They are parts of the page over the canvas, so they keep their size and show through walls.
import { fill, h } from "../dom.js";
import * as THREE from "../vendor/three.js";

export class Pins {
  element = h("div.pins");
  #named = new Map();

  constructor(redraw) {
    this.redraw = redraw;
  }

  /** Put `pins`, each `{spot, label, colour}`, in place of the last ones with this name. */
  set(name, pins) {
    this.#named.set(name, pins.map(({ spot, label, colour }) => {
      const element = h("span.pin", { hidden: true, "data-name": name }, label);
      element.style.background = colour;
      return { element, position: new THREE.Vector3(...spot) };
    }));
    fill(this.element, [...this.#named.values()].flat().map(({ element }) => element));
    this.redraw();
  }

  /** Pins on one spot are stacked, so that each can be read. */
  project(camera, width, height) {
    const taken = [];
    for (const { element, position } of [...this.#named.values()].flat()) {
      const { x, y, z } = position.clone().project(camera), [left, top] = [((1 + x) * width) / 2, ((1 - y) * height) / 2];
      element.hidden = Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) > 1;
      const under = taken.filter((other) => Math.hypot(other[0] - left, other[1] - top) < 12).length;
      taken.push([left, top]);
      Object.assign(element.style, { left: `${left}px`, top: `${top - 20 * under}px` });
    }
  }
}
