// "Where would it help the pattern?": a ghost, a coin or a heart is tried all over the map.
import { action, button, fill, h, notes, quiet, refill, row, section, select } from "../dom.js";
import { Newest, showFailure } from "../server.js";
import { effectOf, whatIf } from "../whatif.js";
import { SEED } from "./personas.js";

const inPoints = (share) => Math.round(1000 * share) / 10;

export class Placing {
  tried = null;

  constructor(editor, signal) {
    this.editor = editor;
    this.job = new Newest(signal);
    const what = select(["ghost", "coin", "heart"].map((name) => [name, `A ${name}`]));
    what.setAttribute("aria-label", "Thing to place");
    this.results = h("div.list.spaced", { id: "what-if" });
    this.element = section("Where would it help the pattern?", row(what, button("Try everywhere", () => this.#run(what.value))), this.results);
  }

  get pins() {
    return this.tried?.best.map(({ cell }, index) => ({ cell, label: index + 1, colour: "#5fd4bf" })) ?? [];
  }

  clear() {
    this.job.cancel();
    this.tried = null;
    fill(this.results);
    this.editor.board.redraw();
  }

  async #run(what) {
    const { editor } = this, goal = editor.personas.requirePattern();
    this.clear();
    fill(this.results, quiet("Trying each place…"), row(button("Stop", () => this.clear())));
    const result = await this.job.call("dungeon.what_if", { text: editor.text, what, goal, seed: SEED }).catch(showFailure(this.results));
    const { before, best, seeds } = result;
    if (!best.length) {
      const words = before ? `No place was found where a ${what} raises the share of players who match.` : `No player matches this pattern here, and one more ${what} does not change that.`;
      return void refill(this.results, h("p", {}, words), notes(result.notes));
    }
    const put = ({ cell }) => action("Put it there", () => editor.change("paint", { brush: what, cells: [cell] }));
    const promise = (edit) => [`${inPoints(before).toFixed(1)}% → ${inPoints(edit.after).toFixed(1)}%`,
      quiet([`On ${seeds} other seeds: `, effectOf({ ...edit, effect: inPoints(edit.effect), margin: inPoints(edit.margin) }, " points,")])];
    this.tried = { ...result, ...whatIf({ ...result, effects: result.effects.map(inPoints) }, ({ cell }) => `at ${cell.join(", ")}`, put, promise) };
    refill(this.results, quiet("The share of players who are expected to match, now and with it there:"), this.tried.parts);
    this.element.scrollIntoView({ block: "nearest" });
    editor.showEnding(null);
  }

  draw(context) {
    const { sites, side, colourOf } = this.tried;
    sites.forEach(([x, y], site) => {
      const [red, green, blue, alpha] = colourOf(site);
      context.fillStyle = `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
      context.fillRect(x - side / 2, y - side / 2, side, side);
    });
  }
}
