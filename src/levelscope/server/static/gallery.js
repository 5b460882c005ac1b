// The first page: the levels in the folder, and the shipped examples.
import { go, linkTo, recall, remember } from "./address.js";
import { Cards } from "./cards.js";
import { button, choice, fill, h, notes, quiet } from "./dom.js";
import { draftsOf, unsavedWork } from "./drafts.js";
import { evolutionList } from "./dungeon/evolution.js";
import { call, connection } from "./server.js";

const KINDS = ["project", "world", "puzzle", "dungeon"];
const [TOP, EXAMPLES] = [".", "example:"]; // As folders.

const inOrder = (levels) => KINDS.flatMap((kind) => levels.filter((level) => level.kind === kind));

export async function show(root, _name, signal) {
  const [listed, drafts] = await Promise.all([call("files.gallery", {}, { signal }), draftsOf(null, signal)]);
  const { own, examples, games } = listed, cards = new Cards(drafts, signal, { asksVerdicts: true });
  const cardOf = (level) => {
    const card = cards.make(level, level.name.replace(/^example:|^.*\//, ""), level.kind, (drafted) => drafted.replace(/#\d+$/, "") === level.name);
    return Object.assign(card, { words: `${level.name} ${level.kind}`.toLowerCase() });
  };
  const shelf = (folder, title, levels) => {
    const isPack = folder !== EXAMPLES && levels.filter(({ kind }) => kind === "puzzle").length > 1;
    const asPack = isPack && h("a.good", { href: linkTo({ open: folder, as: "pack" }) }, "See its puzzles as a pack");
    const hasMaps = folder !== EXAMPLES && levels.filter(({ is_map: isMap }) => isMap).length > 1;
    const asTable = hasMaps && h("a.good", { href: linkTo({ open: folder, as: "project" }) }, "See its maps in one table");
    return h("div.shelf", { folder }, h("div.heading", {}, h("h2", {}, title), asPack, asTable), h("div.cards", {}, inOrder(levels).map(cardOf)));
  };
  const byFolder = Map.groupBy(own, ({ name }) => name.split("/").slice(0, -1).join("/") || TOP);
  const folders = [...byFolder.keys()].sort((one, other) => Number(other === TOP) - Number(one === TOP));
  const ownShelves = folders.map((folder) => shelf(folder, folder === TOP ? "Your levels" : `Your levels in ${folder}`, byFolder.get(folder)));
  const exampleShelves = [
    shelf(EXAMPLES, "Example games, worlds and dungeons", examples.filter(({ kind }) => kind !== "puzzle")),
    shelf(EXAMPLES, "Example puzzles", examples.filter(({ kind }) => kind === "puzzle")),
  ];
  const evolutions = h("div", { hidden: true }, h("h2", {}, "Evolutions"), evolutionList(signal, (answer) => (evolutions.hidden = !answer.evolutions.length)));
  const extras = h("div", {}, evolutions);
  const { controls, nothing } = finder([...ownShelves, ...exampleShelves], folders, extras);
  const create = (kind) => button(`New ${kind}`, () => (location.hash = linkTo({ open: `new:${kind}` })));
  connection.addEventListener("restored", () => go(), { signal });
  fill(root, h("div.gallery", {},
    h("div.intro", {}, h("div", {}, h("h1", {}, "Measure a level before anyone plays it"), quiet("Open one below, or drop a file on this page.")),
      h("div.row.wrap", {}, [...games, "dungeon"].map(create))),
    controls,
    listed.is_cut_short && notes([`Only ${own.length} of your levels are listed. To see the others, start the studio in a folder that holds fewer.`]),
    unsavedWork(drafts),
    own.length ? ownShelves : [h("h2", {}, "Your levels"), quiet(`There are none in ${listed.folder} yet.`)],
    extras, exampleShelves, nothing));
}

/** The search box and the folders' buttons, which hide the cards that they don't match, and all the `extras`. */
function finder(shelves, folders, extras) {
  let chosen = [...folders, EXAMPLES].includes(recall("folder")) ? recall("folder") : "";
  const nothing = h("h2", {}, "No level matches");
  const search = h("input", { type: "search", value: recall("find") ?? "", placeholder: "Find a level by its name, folder or kind", "aria-label": "Find a level" });
  const apply = () => {
    const wanted = search.value.toLowerCase().split(/\s+/);
    for (const shelf of shelves) {
      const cards = [...shelf.querySelectorAll(".card")];
      for (const card of cards) card.hidden = !wanted.every((word) => card.words.includes(word));
      shelf.hidden = (chosen && shelf.folder !== chosen) || cards.every((card) => card.hidden);
    }
    extras.hidden = Boolean(chosen || search.value.trim());
    nothing.hidden = shelves.some((shelf) => !shelf.hidden);
    remember({ find: search.value, folder: chosen });
  };
  const named = folders.map((folder) => [folder, folder === TOP ? "Top folder" : folder]);
  const buttons = choice([["", "All"], ...named, [EXAMPLES, "Examples"]], chosen, (folder) => {
    buttons.show((chosen = folder));
    apply();
  });
  buttons.className = "chips folders";
  search.oninput = apply;
  apply();
  return { controls: [search, folders.length > 0 && buttons], nothing };
}
