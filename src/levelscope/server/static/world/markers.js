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

/** A flat fan from the first of some x, y, z to all the rest. */
export function fan(points, color) {
  const corners = Array.from({ length: points.length / 3 - 2 }, (_, index) => [0, index + 1, index + 2]).flat();
  const geometry = new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(points, 3)).setIndex(corners);
  return over(new THREE.Mesh(geometry, new THREE.MeshBasicMaterial({ color, opacity: 0.34, side: THREE.DoubleSide, ...OVER })));
}

export const group = (objects) => (objects.length ? new THREE.Group().add(...objects) : null);
