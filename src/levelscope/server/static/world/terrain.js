// The level's blocks and the tiles that lie on its floors, in the window's cell coordinates.
import * as THREE from "../vendor/three.js";

const [SOLID, CLEAR, DEEP] = [0, 1, 2];
const FACE_WORDS = 8;
const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];

const VERTEX = `
  attribute vec4 tint;
  varying vec3 place;
  flat varying vec4 colour;
  void main() {
    place = position;
    colour = tint;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

// `seen` has a bit for each cell, packed along y.
const SEEN = `
  uniform highp usampler3D seen;
  uniform float focus;
  bool isSeen(ivec3 cell) {
    return (texelFetch(seen, ivec3(cell.x, cell.y >> 3, cell.z), 0).r >> uint(cell.y & 7) & 1u) == 1u;
  }
  vec3 inFocus(vec3 lit, bool isLit) {
    return isLit ? mix(lit, vec3(1.0, 0.62, 0.18), 0.6) : mix(lit, dot(lit, vec3(0.33)) * vec3(0.66, 0.72, 0.86), 0.7);
  }`;

// A block's fourth colour byte is the side that it faces.
const BLOCKS = `${SEEN}
  uniform float slice, opacity;
  varying vec3 place;
  flat varying vec4 colour;
  void main() {
    if (place.y > slice + 0.01) discard;
    if (!gl_FrontFacing && opacity == 1.0) { gl_FragColor = vec4(0.16, 0.17, 0.21, 1.0); return; }
    int side = int(colour.a * 255.0 + 0.5), axis = side / 2;
    vec3 outward = vec3(axis == 0, axis == 1, axis == 2) * float(2 * (side & 1) - 1);
    ivec3 cell = ivec3(floor(place - 0.5 * outward));
    float grain = fract(sin(dot(vec3(cell), vec3(12.99, 78.23, 37.72))) * 437.5);
    vec3 lit = colour.rgb * (0.74 + dot(outward, vec3(0.07, 0.26, 0.14)) + 0.05 * grain);
    if (focus > 0.0) lit = inFocus(lit, isSeen(cell));
    gl_FragColor = vec4(lit, opacity);
  }`;

// A mesh's own triangles, which may face either way. A cell that is seen lies just behind the surface, or around it.
const TRIANGLES = `${SEEN}
  uniform float slice;
  uniform vec3 low, high;
  varying vec3 place;
  flat varying vec4 colour;
  void main() {
    vec3 outward = normalize(cross(dFdx(place), dFdy(place)));
    if (place.y > slice + 0.01 || any(lessThan(place, low)) || any(greaterThan(place, high))) discard;
    vec3 lit = colour.rgb * (0.68 + dot(outward, vec3(0.16, 0.3, 0.12)));
    if (focus > 0.0) lit = inFocus(lit, isSeen(ivec3(floor(place - 0.5 * outward))) || isSeen(ivec3(floor(place + 0.1 * outward))));
    gl_FragColor = vec4(lit, colour.a);
  }`;

const TILES = `
  uniform float slice;
  varying vec3 place;
  flat varying vec4 colour;
  void main() {
    if (place.y > slice + 0.5) discard;
    gl_FragColor = colour;
  }`;

/** `corner(quad, u, v)` gives a position, and `tint(quad)` four bytes. */
function quads(indices, corner, tint) {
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

export class Terrain {
  group = new THREE.Group();

  constructor({ faces, colours, size, mesh, is_side_view: isSideView }) {
    this.size = size;
    this.rows = Math.ceil(size[1] / 8);
    this.seen = new THREE.Data3DTexture(new Uint8Array(size[0] * this.rows * size[2]), size[0], this.rows, size[2]);
    Object.assign(this.seen, { format: THREE.RedIntegerFormat, internalFormat: "R8UI", needsUpdate: true });
    this.uniforms = { seen: { value: this.seen }, slice: { value: size[1] }, focus: { value: 0 } };

    const starts = [[], [], []];
    for (let at = 0; at < faces.length; at += FACE_WORDS) starts[faces[at + 7]].push(at);
    const corner = (at, u, v) => {
      const side = faces[at + 5], axis = side >> 1, position = [faces[at], faces[at + 1], faces[at + 2]];
      if (!(side & 1)) [u, v] = [v, u]; // Keeps the winding outward.
      position[axis] += side & 1;
      position[(axis + 1) % 3] += u * faces[at + 3];
      position[(axis + 2) % 3] += v * faces[at + 4];
      return position;
    };
    const tint = (at) => [...colours.subarray(3 * faces[at + 6], 3 * faces[at + 6] + 3), faces[at + 5]];
    this.layers = [SOLID, CLEAR, DEEP].map((layer) => new THREE.Mesh(quads(starts[layer], corner, tint), new THREE.ShaderMaterial({
      uniforms: { ...this.uniforms, opacity: { value: layer === CLEAR ? 0.6 : 1 } },
      vertexShader: VERTEX, fragmentShader: BLOCKS, side: layer === CLEAR ? 0 : THREE.DoubleSide, transparent: layer === CLEAR,
    })));
    this.cells = new THREE.Group().add(...this.layers);
    this.triangles = mesh && this.#trianglesOf(mesh, isSideView ? 1e6 : 1);
    this.group.add(...[this.cells, this.triangles].filter(Boolean));
  }

  /** They are cut off around the window, but for a `margin` in z, where a side view's fronts lie. */
  #trianglesOf({ positions, colours }, margin) {
    const tints = new Uint32Array(colours.buffer), ofCorners = Uint32Array.from({ length: 3 * tints.length }, (_, corner) => tints[Math.floor(corner / 3)]);
    const geometry = new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(positions, 3))
      .setAttribute("tint", new THREE.BufferAttribute(new Uint8Array(ofCorners.buffer), 4, true));
    const [width, height, depth] = this.size, corners = { low: { value: [-1, -1e6, -margin] }, high: { value: [width + 1, height + 1, depth + margin] } };
    const corner = [...Array(ofCorners.length).keys()];
    return new THREE.Group().add(...[false, true].map((transparent) => {
      const own = geometry.clone().setIndex(corner.filter((index) => (ofCorners[index] >>> 24 < 255) === transparent));
      return new THREE.Mesh(own, new THREE.ShaderMaterial({
        uniforms: { ...this.uniforms, ...corners }, vertexShader: VERTEX, fragmentShader: TRIANGLES, side: THREE.DoubleSide, transparent, depthWrite: !transparent,
      }));
    }));
  }

  /** A mesh is drawn as its triangles, or as the cells that it is measured in. */
  showCells(shown) {
    this.cells.visible = shown || !this.triangles;
    if (this.triangles) this.triangles.visible = !shown;
  }

  setSlice(height, showDeep) {
    this.uniforms.slice.value = height;
    this.layers[DEEP].visible = showDeep;
  }

  /** Light up these x, y, z cells and dim the rest. With none, all is as usual. */
  highlight(cells) {
    const [width, height, depth] = this.size, bits = this.seen.image.data.fill(0);
    for (let at = 0; at < cells?.length; at += 3) {
      const x = cells[at], y = cells[at + 1], z = cells[at + 2];
      if (x >= 0 && x < width && y >= 0 && y < height && z >= 0 && z < depth) bits[(z * this.rows + (y >> 3)) * width + x] |= 1 << (y & 7);
    }
    this.seen.needsUpdate = true;
    this.uniforms.focus.value = cells ? 1 : 0;
  }

  /** Squares whose least corners are the x, y, z of `places`. `paint(colourOf)` colours them anew. */
  tiles(places, colour = [0, 0, 0, 0], side = 1) {
    const indices = Array.from({ length: places.length / 3 }, (_, index) => 3 * index);
    const geometry = quads(indices, (at, u, v) => [places[at] + v * side, places[at + 1] + 0.04, places[at + 2] + u * side], () => colour);
    const mesh = new THREE.Mesh(geometry, new THREE.ShaderMaterial({
      uniforms: this.uniforms, vertexShader: VERTEX, fragmentShader: TILES,
      transparent: true, depthWrite: false, polygonOffset: true, polygonOffsetFactor: -1, polygonOffsetUnits: -4,
    }));
    mesh.paint = (colourOf) => {
      const tint = geometry.getAttribute("tint"), words = new Uint32Array(tint.array.buffer);
      for (let tile = 0; tile < indices.length; tile++) {
        const [red, green, blue, alpha = 240] = colourOf(tile);
        words.fill(red | (green << 8) | (blue << 16) | (alpha << 24), 4 * tile, 4 * tile + 4);
      }
      tint.needsUpdate = true;
    };
    return mesh;
  }
}
