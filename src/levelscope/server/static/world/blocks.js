// Meshes of rectangles: the faces of blocks and of measuring cells, as faces.py describes them, and tiles.
import * as THREE from "../vendor/three.js";
import { BLOCKS, CELLS, VERTEX } from "./shaders.js";

const [SOLID, CLEAR, DEEP, PLANT] = [0, 1, 2, 3];
const FACE_WORDS = 8;
const TWO_TRIANGLES = [0, 1, 2, 0, 2, 3];
export const IN_FRONT = { polygonOffset: true, polygonOffsetFactor: -1, polygonOffsetUnits: -4 };

/** Many rectangles along the axes. It makes no small arrays, as a click may add tens of thousands. */
export class Rectangles {
  #count = 0;

  constructor(count) {
    this.positions = new Float32Array(12 * count);
    this.tints = new Uint32Array(4 * count);
    this.corners = new Uint32Array(6 * count);
  }

  /** From x, y, z it goes `across` on one axis and `along` on another, which turn anticlockwise seen from its front. */
  add(x, y, z, acrossAxis, across, alongAxis, along, tint) {
    const { positions } = this, index = this.#count++, at = 12 * index;
    for (let corner = at; corner < at + 12; corner += 3) {
      positions[corner] = x;
      positions[corner + 1] = y;
      positions[corner + 2] = z;
    }
    positions[at + 3 + acrossAxis] += across;
    positions[at + 6 + acrossAxis] += across;
    positions[at + 6 + alongAxis] += along;
    positions[at + 9 + alongAxis] += along;
    for (let corner = 0; corner < 4; corner++) this.tints[4 * index + corner] = tint;
    for (let turn = 0; turn < 6; turn++) this.corners[6 * index + turn] = 4 * index + TWO_TRIANGLES[turn];
  }

  geometry() {
    return new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(this.positions, 3))
      .setAttribute("tint", new THREE.BufferAttribute(new Uint8Array(this.tints.buffer), 4, true))
      .setIndex(new THREE.BufferAttribute(this.corners, 1));
  }
}

export const tintOf = (red, green, blue, alpha = 240) => red | (green << 8) | (blue << 16) | (alpha << 24);

/** A bit for each cell, for shaders to read. */
export class Volume {
  constructor(size) {
    this.size = size;
    this.rows = Math.ceil(size[1] / 8);
    this.bits = new Uint8Array(size[0] * this.rows * size[2]);
    this.texture = new THREE.Data3DTexture(this.bits, size[0], this.rows, size[2]);
    Object.assign(this.texture, { format: THREE.RedIntegerFormat, internalFormat: "R8UI", needsUpdate: true });
  }

  clear() {
    this.bits.fill(0);
    this.texture.needsUpdate = true;
  }

  set(x, y, z) {
    const [width, height, depth] = this.size;
    if (x < 0 || x >= width || y < 0 || y >= height || z < 0 || z >= depth) return;
    this.bits[(z * this.rows + (y >> 3)) * width + x] |= 1 << (y & 7);
  }
}

function startsOf(faces, isWanted) {
  const starts = [];
  for (let at = 0; at < faces.length; at += FACE_WORDS) if (isWanted(faces[at + 7])) starts.push(at);
  return starts;
}

function geometryOf(faces, colours, isWanted) {
  const starts = startsOf(faces, isWanted), rectangles = new Rectangles(starts.length);
  for (const at of starts) {
    const side = faces[at + 5], axis = side >> 1, isFar = side & 1, kind = 3 * faces[at + 6];
    const x = faces[at] + (axis === 0 ? isFar : 0), y = faces[at + 1] + (axis === 1 ? isFar : 0), z = faces[at + 2] + (axis === 2 ? isFar : 0);
    const first = isFar ? 1 : 2, second = 3 - first; // Of the next two axes. This keeps the winding outward.
    const tint = tintOf(colours[kind], colours[kind + 1], colours[kind + 2], side);
    rectangles.add(x, y, z, (axis + first) % 3, faces[at + 2 + first], (axis + second) % 3, faces[at + 2 + second], tint);
  }
  return rectangles.geometry();
}

/** The opaque cubes that have a face, which are all that can shade another. */
function solidsOf(faces, size) {
  const solid = new Volume(size), cell = [0, 0, 0];
  for (const at of startsOf(faces, (layer) => layer !== CLEAR)) {
    const axis = faces[at + 5] >> 1, across = (axis + 1) % 3, along = (axis + 2) % 3;
    cell[axis] = faces[at + axis];
    for (let u = 0; u < faces[at + 3]; u++) {
      cell[across] = faces[at + across] + u;
      for (let v = 0; v < faces[at + 4]; v++) {
        cell[along] = faces[at + along] + v;
        solid.set(cell[0], cell[1], cell[2]);
      }
    }
  }
  return solid;
}

/** The group has `deep`, the mesh of the caves. */
export function blocksOf({ faces, details = [] }, colours, size, uniforms) {
  const all = new Float32Array(faces.length + details.length), solid = solidsOf(faces, size).texture;
  all.set(faces);
  all.set(details, faces.length);
  const layers = [SOLID, CLEAR, DEEP, PLANT].map((layer) => new THREE.Mesh(geometryOf(all, colours, (own) => own === layer), new THREE.ShaderMaterial({
    uniforms: { ...uniforms, solid: { value: solid }, opacity: { value: layer === CLEAR ? 0.6 : 1 } }, defines: { PLANT: layer === PLANT },
    vertexShader: VERTEX, fragmentShader: BLOCKS, side: layer === CLEAR ? THREE.FrontSide : THREE.DoubleSide, transparent: layer === CLEAR,
  })));
  return Object.assign(new THREE.Group().add(...layers), { deep: layers[DEEP] });
}

/** A translucent grid over the level. Only its nearest faces are coloured, as a first pass writes their depth. */
export function cellsOf(faces, uniforms) {
  const geometry = geometryOf(faces, [], () => true);
  return new THREE.Group().add(...[false, true].map((colorWrite) => {
    const material = new THREE.ShaderMaterial({ uniforms, vertexShader: VERTEX, fragmentShader: CELLS, transparent: true, colorWrite, ...IN_FRONT });
    return Object.assign(new THREE.Mesh(geometry, material), { renderOrder: colorWrite ? -1 : -2 });
  }));
}
