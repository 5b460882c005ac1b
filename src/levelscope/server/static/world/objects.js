// The list of objects, their labels and their tags.
import { recall, remember } from "../address.js";
import { button, checkbox, counted, fill, h, press, quiet, refill, section } from "../dom.js";
import { box } from "./markers.js";

const [MOST_LISTED, MOST_LABELLED, FEW] = [100, 40, 2];
const volume = ({ box: [low, high] }) => low.reduce((product, part, axis) => product * (high[axis] - part + 1), 1);

export class Objects {
  chosen = recall("object");

  constructor(world) {
    this.world = world;
    this.details = h("div.list", { id: "object" });
    this.search = h("input", { type: "search", placeholder: "Find by name, type or tag", "aria-label": "Find an object", oninput: () => this.#list() });
    this.list = h("div.list.scrolling", { id: "objects" });
    this.labelled = checkbox("Label them in the level", !recall("unlabelled"), (shown) => {
      remember({ unlabelled: shown ? null : 1 });
      this.#list();
    });
    this.element = section("Objects", this.details, this.search, this.list, this.labelled);
  }

  /** The object whose surface the pointer is on. For a block, that is the smallest whose bounds hold it. */
  at(hit) {
    if (!hit?.block) return this.marks.objects.find(({ name }) => name === hit?.object);
    const holds = ({ box: [low, high] }) => hit.block.every((part, axis) => part >= low[axis] && part <= high[axis]);
    return this.marks.objects.filter(holds).sort((one, other) => volume(one) - volume(other))[0];
  }

  choose(thing) {
    this.chosen = thing?.name ?? null;
    remember({ object: this.chosen });
    this.show(this.marks);
    this.details.scrollIntoView({ block: "nearest" });
    if (this.world.overlays.picker.value === "object") this.world.overlays.refresh();
  }

  #list() {
    const wanted = this.search.value.trim().toLowerCase();
    const found = this.marks.objects.filter(({ name, type, tags }) => `${name} ${type} ${tags.join(" ")}`.toLowerCase().includes(wanted));
    refill(this.list, found.slice(0, MOST_LISTED).map((thing) => {
      const [low, high] = thing.box, foot = [(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2];
      const entry = button([h("span", {}, thing.name), h("small", {}, thing.tags.join(", ").replaceAll("_", " "))], () => {
        this.choose(thing);
        this.world.goTo(foot, null, thing.box);
      });
      press(entry, thing.name === this.chosen);
      return entry;
    }), found.length > MOST_LISTED && quiet(`And ${found.length - MOST_LISTED} more.`));
    this.#label(wanted ? found : this.#notable());
  }

  /** Those that are tagged, and then those of which there are few. */
  #notable() {
    const { objects, tags } = this.marks, byType = Map.groupBy(objects, ({ type }) => type);
    const isTagged = (thing) => thing.tags.some((tag) => tags.includes(tag));
    return [...objects.filter(isTagged), ...objects.filter((thing) => !isTagged(thing) && byType.get(thing.type).length <= FEW)];
  }

  #label(things) {
    const chosen = this.marks.objects.filter(({ name }) => name === this.chosen);
    const shown = new Set([...chosen, ...(this.labelled.input.checked ? things.slice(0, MOST_LABELLED) : [])]);
    this.world.viewport.pins.set("objects", [...shown].map(({ name, box: [low, high] }) => {
      const spot = [(low[0] + high[0]) / 2, high[1], (low[2] + high[2]) / 2];
      return { spot, label: name, isMinor: name !== this.chosen, colour: name === this.chosen ? "#ffffff" : "" };
    }));
  }

  show(marks) {
    const { viewport } = this.world, { objects, tags } = (this.marks = marks);
    const thing = objects.find(({ name }) => name === this.chosen);
    this.world.showEnds(marks);
    this.#list();
    for (const control of [this.search, this.list, this.labelled]) control.hidden = !objects.length;
    viewport.place("chosen", thing ? box(thing.box, "#ffffff") : null);
    if (!thing) return fill(this.details, quiet(objects.length ? `${counted(objects.length, "object")}. Choose one here, or with the Tag tool.` : "This level has no objects."));
    const boxes = tags.map((tag) => checkbox(tag.replace("_", " "), thing.tags.includes(tag), () => {
      const kept = thing.tags.filter((old) => !tags.includes(old));
      this.world.mark({ tags: { [thing.name]: [...kept, ...tags.filter((_, index) => boxes[index].input.checked)] } }).catch((error) => {
        this.show(this.marks);
        throw error;
      });
    }));
    const { learned } = this.world;
    refill(this.details, h("b", {}, thing.name), quiet(`Type: ${thing.type}`), learned.about(thing.path), boxes,
      learned.canCorrect && thing.path && button("Say what it is", () => learned.choose(thing.path)),
      button("From where is it seen?", () => this.world.overlays.show("object")));
  }
}
