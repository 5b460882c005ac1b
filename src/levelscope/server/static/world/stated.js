// All that the side file and the project's settings say of the level. Each statement can be taken out, or given other levels.
import { action, h, quiet, refill, section, select } from "../dom.js";
import { group, line } from "./markers.js";

export function scopeControls({ level }, { scope, statement, is_placed: isPlaced }, scopes) {
  const move = (to) => level.change("corrections.move", { scope, statement, to }).catch((error) => {
    picker.value = scope;
    throw error;
  });
  const picker = select(Object.entries(scopes).map(([key, label]) => [key, `For ${label}`]), scope, move);
  picker.setAttribute("aria-label", "Holds for");
  return [
    isPlaced ? h("span", {}, `For ${scopes[scope]}`) : picker,
    action("✕", () => level.change("corrections.remove", { scope, statement }), { title: "Remove", "aria-label": "Remove" }),
  ];
}

export class Stated {
  constructor(world) {
    this.world = world;
    this.list = h("div.list.spaced.scrolling.tall", { id: "stated" });
    this.files = quiet("");
    this.element = section("Your changes", this.list, this.files);
    this.element.hidden = true;
  }

  show({ stated, scopes, links }) {
    const { world } = this, shown = JSON.stringify([stated, scopes]), [, ...files] = Object.keys(world.level.versions).filter((file) => world.level.versions[file]);
    world.viewport.place("links", group(links.map((ends) => line(ends.flat(), "#8fd3ff", 2))));
    this.element.hidden = !stated.length;
    this.files.textContent = `In ${files.map((file) => file.split("/").at(-1)).join(" and ")}.`;
    if (shown === this.shown) return;
    this.shown = shown;
    refill(this.list, stated.map((one) => h("div.statement", {}, h("p", {}, one.words), h("div.origin", {}, scopeControls(world, one, scopes)))));
  }
}
