// Labelled markers. They are parts of the page over the canvas, so they keep their size and show through walls.
import { fill, h } from "../dom.js";
import * as THREE from "../vendor/three.js";

const [HEIGHT, STEM, PADDING] = [20, 5, 14]; // in pixels
const ruler = Object.assign(h("canvas").getContext("2d"), { font: "700 11px system-ui, sans-serif" });

export class Pins {
  element = h("div.pins");
  #named = new Map();
  #all = [];
  #view = null;

  /** Put `pins`, each `{spot, label, colour, isMinor}`, in place of the last ones with this name. */
  set(name, pins) {
    this.#named.set(name, pins.map(({ spot, label, colour, isMinor = false }) => {
      const element = h(isMinor ? "span.pin.minor" : "span.pin", { hidden: true, "data-name": name }, label);
      element.style.background = colour;
      return { element, isMinor, position: new THREE.Vector3(...spot), width: PADDING + ruler.measureText(label).width };
    }));
    this.#all = [...this.#named.values()].flat().sort((one, other) => one.isMinor - other.isMinor);
    fill(this.element, this.#all.map(({ element }) => element));
    if (this.#view) this.project(this.#view);
  }

  clear() {
    for (const name of this.#named.keys()) this.set(name, []);
  }

  /**
   * Place them for the view that was last drawn. They move without its being drawn again, which is slow with no graphics card.
   * A pin that would cover another stands on a longer stem, or hangs from one at the top of the view. A minor one is left out.
   */
  project(view) {
    const { camera, width: viewWidth, height: viewHeight } = (this.#view = view), taken = [];
    for (const { element, isMinor, position, width } of this.#all) {
      const { x, y, z } = position.clone().project(camera), [left, point] = [((1 + x) * viewWidth) / 2, ((1 - y) * viewHeight) / 2];
      const isFree = (top) => !taken.some((other) => Math.abs(other.left - left) < (other.width + width) / 2 && Math.abs(other.top - top) < HEIGHT);
      element.hidden = Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) > 1 || (isMinor && !isFree(point));
      if (element.hidden) continue;
      let top = point;
      while (!isFree(top)) top -= HEIGHT / 4;
      const hangs = !isMinor && top < HEIGHT + STEM;
      if (hangs) top = point + HEIGHT + 2 * STEM;
      while (!isFree(top)) top += HEIGHT / 4;
      taken.push({ left, top, width });
      const stem = hangs ? top - point - HEIGHT - STEM + 2 : point - top + STEM;
      Object.assign(element.style, { left: `${left}px`, top: `${top}px`, zIndex: Math.max(500 - Math.round(stem), 0) });
      element.style.setProperty("--stem", `${stem}px`);
      element.style.setProperty("--stem-top", hangs ? `${-stem}px` : "100%");
    }
  }
}
