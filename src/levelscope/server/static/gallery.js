// The first page: the levels in the folder, and the shipped examples.
import { linkTo } from "./address.js";
import { button, fill, h, quiet } from "./dom.js";
import { draftsOf, unsavedWork } from "./drafts.js";
import { drawSmall } from "./dungeon/draw.js";
import { evolutionList } from "./dungeon/evolution.js";
import { drawScene } from "./puzzle/draw.js";
import { call } from "./server.js";

const KINDS = ["world", "puzzle", "dungeon"];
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
    const [width, height] = [scene.tiles[0].length, scene.tiles.length], context = canvas.getContext("2d");
    const scale = Math.max(Math.floor(Math.min(WIDTH / width, HEIGHT / height)), 1);
    context.fillStyle = game.brushes[0].colour;
    context.fillRect(0, 0, WIDTH, HEIGHT);
    context.translate(Math.round((WIDTH - scale * width) / 2), HEIGHT - scale * height);
    context.scale(scale, scale);
    drawScene(context, game, scene);
  },
  async dungeon(canvas, name, signal) {
    const { tiles, text } = await call("dungeon.open", { name }, { signal });
    drawSmall(canvas, tiles, text);
  },
};

export async function show(root, _name, signal) {
  const [{ folder, own, examples, games }, drafts] = await Promise.all([call("files.gallery", {}, { signal }), draftsOf(null, signal)]);
  // Pictures are made as cards come into view, one world at a time. A level that cannot be read says why when opened.
  const queues = {};
  const appearing = new IntersectionObserver((entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => {
    const { kind, name } = target.level;
    appearing.unobserve(target);
    queues[kind] = (queues[kind] ?? Promise.resolve()).then(() => THUMBNAILS[kind](target, name, signal)).catch(() => {});
  }));
  const cards = (levels) => h("div.cards", {}, levels.map(({ name, kind }) => {
    const canvas = h("canvas", { width: WIDTH, height: HEIGHT, level: { name, kind } });
    appearing.observe(canvas);
    return h("a.card", { words: `${name} ${kind}`.toLowerCase(), href: linkTo({ open: name }), title: name }, canvas, h("b", {}, name.replace(/^example:|^.*\//, "")),
      h("span", {}, kind, drafts.some((draft) => draft.name.replace(/#\d+$/, "") === name && draft.state === "current") && " · unsaved changes"));
  }));
  const create = (kind) => button(`New ${kind}`, () => (location.hash = linkTo({ open: `new:${kind}` })));
  const inOrder = (levels) => KINDS.flatMap((kind) => levels.filter((level) => level.kind === kind));
  const [puzzles, others] = [true, false].map((wanted) => examples.filter(({ kind }) => (kind === "puzzle") === wanted));
  const shelf = (title, levels) => h("div.shelf", {}, h("h2", {}, title), cards(levels));
  const folders = [...Map.groupBy(own, ({ name }) => name.split("/").slice(0, -1).join("/"))];
  const nothing = h("h2", { hidden: true }, "No level matches");
  const search = h("input", { type: "search", placeholder: "Find a level by its name, folder or kind", "aria-label": "Find a level" });
  search.oninput = () => {
    const wanted = search.value.toLowerCase().split(/\s+/);
    for (const card of root.querySelectorAll(".shelf .card")) card.hidden = !wanted.every((word) => card.words.includes(word));
    for (const each of root.querySelectorAll(".shelf")) each.hidden = !each.querySelector(".card:not([hidden])");
    nothing.hidden = !!root.querySelector(".shelf:not([hidden])");
  };
  const evolutions = h("div", { hidden: true }, h("h2", {}, "Evolutions"), evolutionList(signal, (answer) => (evolutions.hidden = !answer.evolutions.length)));
  fill(root, h("div.gallery", {},
    h("div.intro", {}, h("div", {}, h("h1", {}, "Measure a level before anyone plays it"), quiet("Open one below, or drop a file on this page.")),
      h("div.row.wrap", {}, [...games, "dungeon"].map(create))),
    search,
    unsavedWork(drafts),
    own.length ? folders.map(([name, levels]) => shelf(name ? `Your levels in ${name}` : "Your levels", inOrder(levels)))
      : [h("h2", {}, "Your levels"), quiet(`There are none in ${folder} yet.`)],
    evolutions,
    shelf("Example worlds and dungeons", inOrder(others)), shelf("Example puzzles", puzzles), nothing));
}
