// A level's card, with its picture and its verdict, as the gallery and a pack show it.
import { linkTo } from "./address.js";
import { fill, h } from "./dom.js";
import { drawSmall } from "./dungeon/draw.js";
import { drawSmall as drawPuzzle } from "./puzzle/draw.js";
import { call } from "./server.js";

const [WIDTH, HEIGHT] = [360, 208];

const THUMBNAILS = {
  async world(canvas, name, signal) {
    const picture = await call("world.thumbnail", { name }, { signal });
    if (!picture) return;
    const image = new ImageData(new Uint8ClampedArray(picture.pixels.buffer), picture.width);
    Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d").putImageData(image, 0, 0);
  },
  async puzzle(canvas, name, signal) {
    const { game, scene } = await call("puzzle.open", { name }, { signal });
    drawPuzzle(canvas, game, scene);
  },
  async dungeon(canvas, name, signal) {
    const { tiles, text } = await call("dungeon.open", { name }, { signal });
    drawSmall(canvas, tiles, text);
  },
};

THUMBNAILS.project = THUMBNAILS.world;

export function showVerdict(card, { words, tone }) {
  Object.assign(fill(card.verdict, words), { className: `toned ${tone}`, title: words });
}

/** Makes cards. The server is asked about each when it comes into view, one of each kind at a time. */
export class Cards {
  #queues = {};

  constructor(drafts, signal, { asksVerdicts }) {
    this.drafts = drafts;
    this.signal = signal;
    this.asksVerdicts = asksVerdicts;
    this.appearing = new IntersectionObserver((entries) => entries.forEach(({ target, isIntersecting }) => this.#seen(target, isIntersecting)));
    signal.addEventListener("abort", () => this.appearing.disconnect());
  }

  /** `hasDraft` tells by a draft's name whether it belongs to this card. */
  make({ name, kind }, title, about, hasDraft) {
    const canvas = h("canvas", { width: WIDTH, height: HEIGHT }), verdict = h("span.toned", {}, "…"), details = h("span", {}, about);
    if (this.drafts.some((draft) => draft.state === "current" && hasDraft(draft.name))) details.append(about ? " · " : "", "unsaved changes");
    const card = h("a.card", { href: linkTo({ open: name }), title: name, verdict, details }, canvas, h("b", {}, title), verdict, details);
    card.jobs = new Map([[`${kind} pictures`, () => THUMBNAILS[kind](canvas, name, this.signal)]]);
    const judge = async () => showVerdict(card, await call("verdicts.card", { name }, { signal: this.signal }));
    if (this.asksVerdicts) card.jobs.set(`${kind} verdicts`, judge);
    this.appearing.observe(card);
    return card;
  }

  /** A card that has been scrolled past loses its turn. A level that cannot be read says why in its verdict. */
  #seen(card, isInView) {
    card.isInView = isInView;
    for (const [queue, job] of isInView ? card.jobs : []) {
      const run = () => card.isInView && card.jobs.delete(queue) && job();
      this.#queues[queue] = (this.#queues[queue] ?? Promise.resolve()).then(run).catch(() => {});
    }
  }
}
