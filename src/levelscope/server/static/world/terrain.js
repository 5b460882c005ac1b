// The level as it is drawn, its measuring cells, and the tiles that lie on its floors, in the window's cells.
import { recall, remember } from "../address.js";
import { checkbox, fill, h, notes } from "../dom.js";
import { Newest } from "../server.js";
import * as THREE from "../vendor/three.js";
import { blocksOf, cellsOf, IN_FRONT, Rectangles, tintOf, Volume } from "./blocks.js";
import { TILES, VERTEX } from "./shaders.js";
import { Triangles } from "./triangles.js";

const [X, Y, Z] = [0, 1, 2];

function heightsOf({ cutaway, size }) {
  const texture = cutaway ? new THREE.DataTexture(cutaway, size[2], size[0]) : new THREE.DataTexture(new Uint16Array(1), 1, 1);
  return Object.assign(texture, { format: THREE.RedIntegerFormat, type: THREE.UnsignedShortType, internalFormat: "R16UI", needsUpdate: true });
}

export class Terrain {
  #images = new Map();

  constructor(viewport, signal) {
    this.viewport = viewport;
    this.picturesJob = new Newest(signal);
    this.shapesJob = new Newest(signal);
    this.cellsJob = new Newest(signal);
    this.uniforms = { seen: { value: null }, cutaway: { value: null }, slice: { value: 0 }, focus: { value: 0 }, areRoofsOff: { value: false } };
    this.roofs = checkbox("Roofs off", false, (areOff) => {
      remember({ roofs_off: +areOff });
      this.#cutRoofs();
    });
    viewport.addEventListener("mode", () => this.#cutRoofs());
    this.plain = checkbox("Plain shapes", !!recall("plain"), (isPlain) => this.#showPlain(isPlain));
    this.unread = h("div.list");
    this.controls = [this.roofs, this.plain, checkbox("Measuring cells", !!recall("cells"), (shown) => this.#showCells(shown)), this.unread];
  }

  /** Until `complete`, it has the pictures of the last reading. */
  load(opened) {
    const { uniforms } = this;
    for (const job of [this.picturesJob, this.shapesJob, this.cellsJob]) job.cancel();
    for (const { value } of [uniforms.seen, uniforms.cutaway]) value?.dispose();
    this.opened = opened;
    this.seen = new Volume(opened.size);
    uniforms.seen.value = this.seen.texture;
    uniforms.cutaway.value = heightsOf(opened);
    this.roofs.hidden = !opened.cutaway;
    this.roofs.input.checked = !!opened.cutaway && !!+(recall("roofs_off") ?? opened.is_indoors);
    this.plain.hidden = !opened.has_appearance;
    this.#cutRoofs();
    this.#draw(opened.scenery);
    if (this.#images.size) this.triangles?.showPictures(this.#images);
  }

  /** Fetch the pictures, and all else that the URL asks for. */
  async complete() {
    const decoding = [], unread = [], images = new Map();
    const decode = ({ number, name, content }) => createImageBitmap(new Blob([content]), { premultiplyAlpha: "none" })
      .then((image) => images.set(number, image), () => unread.push(name));
    if (this.opened.has_appearance) await this.picturesJob.call("scenery.pictures", {}, (item) => decoding.push(decode(item)));
    await Promise.all(decoding);
    fill(this.unread, unread.length > 0 && notes([`These pictures cannot be read: ${unread.join(", ")}.`]));
    this.triangles?.showPictures((this.#images = images));
    this.viewport.redraw();
    if (recall("plain") && this.opened.has_appearance) await this.#showPlain(true);
    if (recall("cells")) await this.#showCells(true);
  }

  #draw(scenery) {
    const { colours, size } = this.opened;
    this.triangles = scenery.batches && new Triangles(scenery, this.opened, this.uniforms);
    this.blocks = scenery.faces && blocksOf(scenery, colours, size, this.uniforms);
    this.viewport.place("terrain", this.triangles?.group ?? this.blocks);
  }

  async #showPlain(isPlain) {
    this.#draw(await this.shapesJob.call("scenery.shapes", { is_plain: isPlain }));
    this.triangles?.showPictures(this.#images);
    remember({ plain: isPlain ? 1 : null });
  }

  async #showCells(shown) {
    this.cellsJob.cancel();
    this.viewport.place("cells", shown ? cellsOf(await this.cellsJob.call("scenery.cells", {}), this.uniforms) : null);
    remember({ cells: shown ? 1 : null });
  }

  /** From within, the level is seen whole. */
  get areRoofsOff() {
    return this.roofs.input.checked && this.viewport.mode !== "fly";
  }

  #cutRoofs() {
    this.uniforms.areRoofsOff.value = this.areRoofsOff;
    this.viewport.redraw();
  }

  setSlice(height, showDeep) {
    this.uniforms.slice.value = height;
    if (this.blocks) this.blocks.deep.visible = showDeep;
  }

  /** Light up these x, y, z cells and dim the rest. With none, all is as usual. */
  highlight(cells) {
    this.uniforms.focus.value = cells ? 1 : 0;
    if (!cells) return;
    this.seen.clear();
    for (let at = 0; at < cells.length; at += 3) this.seen.set(cells[at], cells[at + 1], cells[at + 2]);
  }

  /** Squares whose least corners are the x, y, z of `places`. `paint(colourOf)` colours them anew. */
  tiles(places, colour = [0, 0, 0, 0], side = 1) {
    const { is_side_view: isSideView, is_blocks: isBlocks, body_height: bodyHeight, size } = this.opened;
    const lift = isBlocks ? 0.14 : 0.04; // Over snow and carpets.
    const front = size[2] / 2 + bodyHeight, count = places.length / 3, rectangles = new Rectangles(count), tint = tintOf(...colour);
    for (let at = 0; at < places.length; at += 3) {
      if (isSideView) rectangles.add(places[at], places[at + 1], front, X, side, Y, Math.min(side, 2 * bodyHeight), tint);
      else rectangles.add(places[at], places[at + 1] + lift, places[at + 2], Z, side, X, side, tint);
    }
    const geometry = rectangles.geometry();
    const mesh = new THREE.Mesh(geometry, new THREE.ShaderMaterial({
      uniforms: this.uniforms, vertexShader: VERTEX, fragmentShader: TILES, transparent: true, depthWrite: false, ...IN_FRONT,
    }));
    const paint = (colourOf) => {
      for (let tile = 0; tile < count; tile++) rectangles.tints.fill(tintOf(...colourOf(tile)), 4 * tile, 4 * tile + 4);
      geometry.getAttribute("tint").needsUpdate = true;
    };
    return Object.assign(mesh, { paint });
  }
}
