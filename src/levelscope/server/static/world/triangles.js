// A mesh's triangles with their textures, and a map's picture, which is projected onto its floors and walls.
import { h } from "../dom.js";
import * as THREE from "../vendor/three.js";
import { TRIANGLES, VERTEX } from "./shaders.js";

const MOST_MAP_PIXELS = 4096; // on a side
const FAR = 1e6;

function textureOf(image, isPixelArt) {
  const texture = new THREE.Texture(image);
  texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
  return Object.assign(texture, { flipY: false, magFilter: isPixelArt ? THREE.NearestFilter : THREE.LinearFilter, needsUpdate: true });
}

/** For a tile whose picture is missing. Tiles that are near in a tileset tend to be alike, so they get like colours. */
function standIn(number, [x, y, width, height]) {
  const [column, row] = [x / width, y / height];
  return `hsl(${(95 + 67 * number + 11 * column + 29 * row) % 360} 32% ${46 + 5 * ((Math.round(column) + Math.round(row)) % 3)}%)`;
}

/** As many as show the middling tile at its own size. */
function pixelsPerCell({ bounds: [low, high], cutouts, cutout_of: cutoutOf, corners }) {
  const sizes = Float32Array.from(cutoutOf, (cutout, sprite) => {
    const width = Math.hypot(corners[6 * sprite + 2] - corners[6 * sprite], corners[6 * sprite + 3] - corners[6 * sprite + 1]);
    return (cutouts[cutout][1]?.[2] ?? 0) / width;
  }).filter((size) => size > 0 && size < Infinity).sort();
  return Math.min(sizes[sizes.length >> 1] ?? 16, MOST_MAP_PIXELS / Math.max(high[0] - low[0], high[1] - low[1]));
}

function painted(map, images) {
  const { bounds: [[left, top], [right, bottom]], cutouts, corners } = map, scale = pixelsPerCell(map);
  const [width, height] = [right - left, bottom - top].map((length) => Math.max(Math.round(scale * length), 1));
  const canvas = h("canvas", { width, height }), context = canvas.getContext("2d", { willReadFrequently: true });
  context.imageSmoothingEnabled = false;
  map.cutout_of.forEach((cutout, sprite) => {
    const [number, region, [red, green, blue, alpha]] = cutouts[cutout], image = images.get(number);
    // Corners lie on whole pixels, or there would be seams between tiles.
    const [x, y, rightX, rightY, downX, downY] = corners.subarray(6 * sprite, 6 * sprite + 6).map((part, at) =>
      Math.round(at % 2 ? ((part - top) * height) / (bottom - top) : ((part - left) * width) / (right - left)));
    context.setTransform(rightX - x, rightY - y, downX - x, downY - y, x, y);
    context.globalAlpha = alpha;
    if (image) return context.drawImage(image, ...(region ?? [0, 0, image.width, image.height]), 0, 0, 1, 1);
    if (number !== null && !region) return;
    context.fillStyle = number === null ? `rgb(${255 * red} ${255 * green} ${255 * blue})` : standIn(number, region);
    context.fillRect(0, 0, 1, 1);
  });
  return canvas;
}

export class Triangles {
  /** They are cut off around the window, but for a map, whose picture may reach further. */
  constructor({ batches, map }, { size: [width, height, depth], is_side_view: isSideView }, uniforms) {
    this.batches = batches;
    this.map = map;
    const margin = map || isSideView ? FAR : 1;
    const shared = { ...uniforms, low: { value: [-margin, -FAR, -margin] }, high: { value: [width + margin, height + margin, depth + margin] } };
    shared.height = { value: height };
    if (map) {
      const [[left, top], [right, bottom]] = map.bounds, down = isSideView ? [0, -1, 0, -top] : [0, 0, 1, -top];
      shared.toMapX = { value: [1, 0, 0, -left].map((part) => part / (right - left)) };
      shared.toMapY = { value: down.map((part) => part / (bottom - top)) };
      shared.facing = { value: isSideView ? [0, 0, 1] : [0, 1, 0] };
    }
    this.meshes = batches.map((batch) => this.#meshOf(batch, shared));
    this.group = new THREE.Group().add(...this.meshes);
  }

  #meshOf({ positions, tints, uvs, cutoff, is_blended: isBlended, is_one_sided: isOneSided, shows_map: showsMap }, shared) {
    const geometry = new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(positions, 3))
      .setAttribute("tint", new THREE.BufferAttribute(tints, 4, true));
    if (uvs) geometry.setAttribute("uv", new THREE.BufferAttribute(uvs, 2));
    return new THREE.Mesh(geometry, new THREE.ShaderMaterial({
      uniforms: { ...shared, picture: { value: null }, hasPicture: { value: false }, cutoff: { value: cutoff } },
      defines: { BLENDED: isBlended, SHOWS_MAP: showsMap }, vertexShader: VERTEX, fragmentShader: TRIANGLES,
      side: isOneSided ? THREE.FrontSide : THREE.DoubleSide, transparent: isBlended, depthWrite: !isBlended,
    }));
  }

  /** `images` has each picture that could be read, by its number. */
  showPictures(images) {
    const map = this.map && painted(this.map, images);
    this.batches.forEach((batch, index) => {
      const image = batch.shows_map ? map : images.get(batch.picture), { uniforms } = this.meshes[index].material;
      uniforms.picture.value?.dispose();
      uniforms.picture.value = image ? textureOf(image, batch.shows_map || batch.is_pixel_art) : null;
      uniforms.hasPicture.value = !!image;
    });
  }
}
