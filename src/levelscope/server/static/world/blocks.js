// Meshes of rectangles: the faces of blocks and of measuring cells, as faces.py describes them, and tiles.
import * as THREE from "../vendor/three.js";
import { BLOCKS, CELLS, VERTEX } from "./shaders.js";

const [SOLID, CLEAR, DEEP, PLANT] = [0, 1, 2, 3];
const FACE_WORDS = 8;
const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];
export const IN_FRONT = { polygonOffset: true, polygonOffsetFactor: -1, polygonOffsetUnits: -4 };

/** `corner(quad, u, v)` gives a position, and `tint(quad)` four bytes. */
export function quads(indices, corner, tint) {
  const positions = new Float32Array(12 * indices.length);
  const tints = new Uint8Array(16 * indices.length);
  const triangles = new Uint32Array(6 * indices.length);
  indices.forEach((quad, at) => {
    const bytes = tint(quad);
    CORNERS.forEach(([u, v], index) => {
      positions.set(corner(quad, u, v), 12 * at + 3 * index);
      tints.set(bytes, 16 * at + 4 * index);
    });
    [0, 1, 2, 0, 2, 3].forEach((index, turn) => (triangles[6 * at + turn] = 4 * at + index));
  });
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(positions, 3))
    .setAttribute("tint", new THREE.BufferAttribute(tints, 4, true))
    .setIndex(new THREE.BufferAttribute(triangles, 1));
}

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
  const corner = (at, u, v) => {
    const side = faces[at + 5], axis = side >> 1, position = [faces[at], faces[at + 1], faces[at + 2]];
    if (!(side & 1)) [u, v] = [v, u]; // Keeps the winding outward.
    position[axis] += side & 1;
    position[(axis + 1) % 3] += u * faces[at + 3];
    position[(axis + 2) % 3] += v * faces[at + 4];
    return position;
  };
  const tint = (at) => [colours[3 * faces[at + 6]], colours[3 * faces[at + 6] + 1], colours[3 * faces[at + 6] + 2], faces[at + 5]];
  return quads(startsOf(faces, isWanted), corner, tint);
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
