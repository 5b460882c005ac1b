// Things drawn over the level, which show through its walls.
import * as THREE from "../vendor/three.js";

const OVER = { depthTest: false, transparent: true };
const over = (object, renderOrder = 2) => Object.assign(object, { renderOrder });

export function line(positions, color, linewidth = 3, opacity = 1) {
  const geometry = new THREE.LineGeometry().setPositions(positions.length > 3 ? positions : [...positions, ...positions]);
  return over(new THREE.Line2(geometry, new THREE.LineMaterial({ color, linewidth, opacity, ...OVER })), 3);
}

export function box([low, high], color) {
  const helper = over(new THREE.Box3Helper(new THREE.Box3(new THREE.Vector3(...low), new THREE.Vector3(...high)), color));
  Object.assign(helper.material, OVER);
  return helper;
}

/** A box that stands on its position. */
export function block(width, height, color) {
  const corners = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((bits) => [((bits & 1) - 0.5) * width, ((bits >> 1) & 1) * height, ((bits >> 2) - 0.5) * width]);
  const sides = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]].flatMap(([a, b, c, d]) => [a, b, c, a, c, d]);
  const geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(new Float32Array(corners), 3)).setIndex(sides);
  return over(new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ color, opacity: 0.7, side: THREE.DoubleSide, ...OVER })), 4);
}

/** Some of the terrain's tiles, made to show through roofs and walls. */
export function showingThrough(tiles) {
  Object.assign(tiles.material, OVER);
  return over(tiles);
}

/** A flat fan from the first of some x, y, z to all the rest. */
export function fan(points, color) {
  const corners = Array.from({ length: points.length / 3 - 2 }, (_, index) => [0, index + 1, index + 2]).flat();
  const geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(points, 3)).setIndex(corners);
  return over(new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ color, opacity: 0.34, side: THREE.DoubleSide, ...OVER })));
}

export const group = (objects) => (objects.length ? new THREE.Group().add(...objects) : null);
