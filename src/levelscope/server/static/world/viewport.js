// The 3D canvas and its three cameras: orbit, fly, and flat from above or from the side. It draws only when something has changed.
import { recall, recallNumbers, remember } from "../address.js";
import { clamp, h, onNextFrame } from "../dom.js";
import { bind, describe, held } from "../keys.js";
import * as THREE from "../vendor/three.js";
import { Pins } from "./pins.js";

const FLY_KEYS = { KeyW: [0, 0, -1], KeyS: [0, 0, 1], KeyA: [-1, 0, 0], KeyD: [1, 0, 0], KeyE: [0, 1, 0], KeyQ: [0, -1, 0] };
const DRAG_PIXELS = 4;
const PIXELS_PER_RADIAN = 200;
const [ORBIT_DEGREES, FLY_DEGREES] = [50, 70];
const MARGIN = 1.08;
const FLAT_DISTANCE = 100; // From the flat camera to the level.
export const DECIMALS = 4; // Of a place in the URL.
const UP = new THREE.Vector3(0, 1, 0);

/** Sends `mode`, and `hover` and `pick` with the pointer's ray. */
export class Viewport extends EventTarget {
  scene = new THREE.Scene();
  pivot = null; // The spot under the pointer.
  #turningAbout = null;
  #named = new Map();
  #discarded = [];

  constructor(signal) {
    super();
    this.canvas = h("canvas", { "aria-label": "The level in 3D" });
    try {
      this.renderer = new THREE.WebGLRenderer({ canvas: this.canvas, context: this.#context() });
    } catch {
      throw new Error("This browser has no WebGL 2, which the 3D view needs.");
    }
    this.pins = new Pins();
    this.perspective = new THREE.PerspectiveCamera(ORBIT_DEGREES, 1, 0.3);
    this.perspective.rotation.order = "YXZ";
    this.flat = new THREE.OrthographicCamera(-1, 1, 1, -1, 0);
    this.orbit = this.#controls(this.perspective);
    this.#listen(signal);
    const resizing = new ResizeObserver(() => this.redraw());
    resizing.observe(this.canvas);
    signal.addEventListener("abort", () => {
      this.closed = true;
      resizing.disconnect();
      [this.orbit, this.pan, this.renderer].forEach((part) => part?.dispose());
      this.renderer.forceContextLoss();
    });
  }

  /** Empty the view for a level that has been read. The cameras stand as the URL has them, or else frame it. The canvas must be on the page. */
  load({ size, outline, corner, cell_size: cell, is_side_view: isSideView, is_map: isMap }) {
    for (const name of this.#named.keys()) this.place(name, null);
    this.pins.clear();
    this.pivot = null;
    this.size = size;
    this.outline = outline;
    this.corner = corner;
    this.cell = cell;
    this.span = Math.max(...size);
    this.halfDepth = this.span / 2;
    this.perspective.far = 10 * this.span + 100;
    this.flat.far = size[isSideView ? 2 : 1] + 2 * FLAT_DISTANCE;
    if (isSideView !== this.isSideView) this.#turnFlatCamera(isSideView);
    const [camera, flat] = [recallNumbers("camera"), recallNumbers("above")], { downAxis } = this;
    this.#fit();
    if (camera?.length === 6) this.#aimPerspective(this.toCells(camera.slice(0, 3)), this.toCells(camera.slice(3)));
    if (flat?.length === 3 && flat[2] > 0) this.#aimFlat((flat[0] - corner[0]) / cell, (flat[1] - corner[downAxis]) / cell, (cell * this.halfDepth) / flat[2]);
    this.mode = null;
    this.setMode(recall("mode") ?? (isMap ? "top" : "orbit"));
  }

  /** It looks along one axis, and pans along x and the `downAxis`. */
  #turnFlatCamera(isSideView) {
    this.isSideView = isSideView;
    this.downAxis = isSideView ? 1 : 2;
    this.flat.up.fromArray(isSideView ? [0, 1, 0] : [0, 0, -1]);
    this.pan?.dispose();
    this.pan = this.#controls(this.flat);
    this.pan.mouseButtons.LEFT = THREE.MOUSE.PAN;
  }

  // The page draws in cells, whose size may change when the level does. So the URL has the level's own units.
  toUnits = (spot) => [...spot].map((part, axis) => this.corner[axis] + part * this.cell);
  toCells = (position) => position.map((part, axis) => (part - this.corner[axis]) / this.cell);

  /** Smoothing edges is too slow where the browser draws without a graphics card. */
  #context() {
    const probe = h("canvas").getContext("webgl2");
    const driver = probe.getParameter(probe.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER);
    return this.canvas.getContext("webgl2", { antialias: !/swiftshader|llvmpipe|basic render/i.test(driver) });
  }

  /** They pan and zoom. Turning is our own, as theirs is always about the middle of the view. */
  #controls(camera) {
    const controls = Object.assign(new THREE.OrbitControls(camera, this.canvas), { zoomToCursor: true, enableRotate: false });
    let hasMoved = false; // Writing the URL is slow enough to hold up a click.
    controls.addEventListener("start", () => (hasMoved = false));
    controls.addEventListener("change", () => {
      hasMoved = true;
      this.redraw();
    });
    controls.addEventListener("end", () => hasMoved && this.rememberCamera());
    return controls;
  }

  get camera() {
    return this.mode === "top" ? this.flat : this.perspective;
  }

  /** Put `object` in the scene in place of the last one with this name. */
  place(name, object) {
    const old = this.#named.get(name);
    if (old) this.#discarded.push(old.removeFromParent());
    this.#named.set(name, object);
    if (object) this.scene.add(object);
    if (old || object) this.redraw();
  }

  setMode(mode) {
    if (this.mode === "fly") this.#aimOrbit();
    this.mode = ["fly", "top"].includes(mode) ? mode : "orbit";
    this.orbit.enabled = this.mode === "orbit";
    this.pan.enabled = this.mode === "top";
    this.perspective.fov = this.mode === "fly" ? FLY_DEGREES : ORBIT_DEGREES;
    this.scene.background = new THREE.Color(this.mode === "fly" ? "#a9cdf0" : "#10131a");
    remember({ mode: this.mode });
    this.dispatchEvent(new Event("mode"));
    this.redraw();
  }

  frameAll() {
    if (this.mode === "fly") this.setMode("orbit");
    this.#fit();
    this.rememberCamera();
  }

  #fit() {
    const points = this.outline.map((point) => new THREE.Vector3(...point)), box = new THREE.Box3().setFromPoints(points);
    const [middle, size] = [box.getCenter(new THREE.Vector3()), box.getSize(new THREE.Vector3())];
    const aspect = this.canvas.clientWidth / this.canvas.clientHeight || 1, { downAxis } = this;
    const halfHeight = (MARGIN * Math.max(size.getComponent(downAxis), size.x / aspect, 1)) / 2;
    this.#aimFlat(middle.x, middle.getComponent(downAxis), this.halfDepth / halfHeight);

    // Each two opposite sides of the view close in until they touch a point. The pair that is further back wins.
    const back = new THREE.Vector3(...(this.isSideView ? [0, 0.15, 1.3] : [0.35, 1.1, 1.05])).normalize();
    const right = UP.clone().cross(back).normalize(), rise = Math.tan((ORBIT_DEGREES * Math.PI) / 360) / MARGIN;
    const target = middle.clone(), offsets = points.map((point) => point.sub(middle));
    let distance = 4;
    for (const { way, slope } of [{ way: right, slope: rise * aspect }, { way: back.clone().cross(right), slope: rise }]) {
      const [one, other] = [1, -1].map((sign) => Math.max(...offsets.map((point) => sign * point.dot(way) + slope * point.dot(back))));
      target.addScaledVector(way, (one - other) / 2);
      distance = Math.max(distance, (one + other) / (2 * slope));
    }
    this.#aimPerspective([...target.clone().addScaledVector(back, distance)], [...target]);
  }

  #aimPerspective(position, target) {
    this.perspective.position.fromArray(position);
    this.orbit.target.fromArray(target);
    this.orbit.update();
    this.redraw();
  }

  #aimFlat(x, down, zoom) {
    const depthAxis = 3 - this.downAxis;
    this.pan.target.set(x, 0, 0).setComponent(this.downAxis, down);
    this.flat.position.copy(this.pan.target).setComponent(depthAxis, this.size[depthAxis] + FLAT_DISTANCE);
    this.flat.zoom = zoom;
    this.pan.update();
    this.redraw();
  }

  /** Put a spot in the middle, with about `across` cells in view. A camera that is too low to see over walls is raised. */
  frame(spot, across) {
    if (this.mode === "fly") this.setMode("orbit");
    const way = this.perspective.position.clone().sub(this.orbit.target).normalize();
    if (!this.isSideView) way.setY(Math.max(way.y, 1.2)).normalize();
    this.#aimPerspective([...new THREE.Vector3(...spot).addScaledVector(way, 1.1 * across)], spot);
    this.#aimFlat(spot[0], spot[this.downAxis], (2 * this.halfDepth) / across);
    this.rememberCamera();
  }

  /** Put a spot in the middle, from the same distance and the same side. */
  centreOn(spot) {
    this.#aimPerspective([...this.perspective.position.clone().sub(this.orbit.target).add(new THREE.Vector3(...spot))], spot);
    this.#aimFlat(spot[0], spot[this.downAxis], this.flat.zoom);
  }

  /** Turn about the pivot, which keeps its place on the screen. */
  #turn(yaw, pitch) {
    const { position, quaternion } = this.perspective, { target } = this.orbit;
    const pivot = this.#turningAbout ? new THREE.Vector3(...this.#turningAbout) : target.clone();
    const fromTop = position.clone().sub(target).angleTo(UP), right = new THREE.Vector3(1, 0, 0).applyQuaternion(quaternion);
    const tilt = new THREE.Quaternion().setFromAxisAngle(right, clamp(fromTop + pitch, 0.02, Math.PI - 0.02) - fromTop);
    const turn = new THREE.Quaternion().setFromAxisAngle(UP, yaw).multiply(tilt);
    this.#aimPerspective(...[position, target].map((point) => [...point.clone().sub(pivot).applyQuaternion(turn).add(pivot)]));
  }

  /** Move the target, unseen, to the pivot's depth. Panning then keeps pace with the pointer, and zooming nears the surface. */
  #focusOnPivot() {
    if (!this.pivot || this.mode !== "orbit") return;
    const { position } = this.perspective, ahead = this.perspective.getWorldDirection(new THREE.Vector3());
    this.orbit.target.copy(position).addScaledVector(ahead, Math.max(new THREE.Vector3(...this.pivot).sub(position).dot(ahead), 1));
  }

  lookFrom(eye) {
    this.setMode("fly");
    this.perspective.position.fromArray(eye);
    this.perspective.rotation.x = this.perspective.rotation.z = 0;
    this.#aimOrbit();
  }

  #aimOrbit() {
    this.orbit.target.copy(this.perspective.position).addScaledVector(this.perspective.getWorldDirection(new THREE.Vector3()), 20);
    this.rememberCamera();
  }

  rememberCamera() {
    const middle = this.toUnits(this.flat.position), camera = [...this.toUnits(this.perspective.position), ...this.toUnits(this.orbit.target)];
    remember({ camera, above: [middle[0], middle[this.downAxis], (this.cell * this.halfDepth) / this.flat.zoom] }, DECIMALS);
  }

  redraw = onNextFrame(() => {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (this.closed || !width || !this.size) return;
    if (this.canvas.width !== Math.floor(width * devicePixelRatio) || this.canvas.height !== Math.floor(height * devicePixelRatio)) {
      this.renderer.setDrawingBufferSize(width, height, devicePixelRatio);
    }
    const halfWidth = (this.halfDepth * width) / height;
    Object.assign(this.flat, { left: -halfWidth, right: halfWidth, top: this.halfDepth, bottom: -this.halfDepth });
    this.perspective.aspect = width / height;
    this.camera.updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
    this.pins.project({ camera: this.camera, width, height });
    // Only now, or a shader that the new objects share would be dropped and compiled again.
    for (const old of this.#discarded.splice(0)) {
      old.traverse(({ geometry, material }) => [geometry, material, material?.uniforms?.picture?.value].forEach((part) => part?.dispose()));
    }
  });

  #sendRay(type, { offsetX, offsetY }) {
    const caster = new THREE.Raycaster();
    const pointer = new THREE.Vector2((2 * offsetX) / this.canvas.clientWidth - 1, 1 - (2 * offsetY) / this.canvas.clientHeight);
    caster.setFromCamera(pointer, this.camera);
    this.dispatchEvent(new CustomEvent(type, { detail: { start: [...caster.ray.origin], direction: [...caster.ray.direction] } }));
  }

  #listen(signal) {
    let down, last;
    const on = (type, listener, capture) => this.canvas.addEventListener(type, listener, { capture });
    on("pointerdown", (event) => {
      down = last = event;
      this.canvas.setPointerCapture(event.pointerId);
      this.#turningAbout = this.pivot;
      this.#focusOnPivot();
      this.orbit.mouseButtons.LEFT = held.has("Space") ? THREE.MOUSE.PAN : THREE.MOUSE.ROTATE;
    }, true);
    on("pointermove", (event) => {
      if (!event.buttons) return this.#sendRay("hover", event);
      if (!down) return;
      const [yaw, pitch] = [last.x - event.x, last.y - event.y].map((pixels) => pixels / PIXELS_PER_RADIAN), { rotation } = this.perspective;
      const isPanning = down.button !== 0 || down.shiftKey || down.ctrlKey || down.metaKey || this.orbit.mouseButtons.LEFT === THREE.MOUSE.PAN;
      last = event;
      if (this.mode === "orbit" && !isPanning) this.#turn(yaw, pitch);
      if (this.mode === "fly") rotation.set(clamp(rotation.x + pitch, -1.5, 1.5), rotation.y + yaw, 0);
      this.redraw();
    });
    on("pointerup", (event) => {
      if (!down) return;
      if (Math.hypot(event.x - down.x, event.y - down.y) >= DRAG_PIXELS) {
        if (this.mode === "fly") this.#aimOrbit();
        this.rememberCamera();
      } else if (down.button === 0) this.#sendRay("pick", event);
      down = null;
    });
    on("wheel", (event) => {
      this.#focusOnPivot();
      if (this.mode !== "fly") return;
      this.perspective.translateZ(event.deltaY / 30);
      this.redraw();
    }, true);
    bind(signal, ["Home"], "Frame the whole level", () => !document.activeElement.matches("input") && this.frameAll());
    bind(signal, ["O", "F", "T"], "Orbit, fly, or look from above", (index) => this.setMode(["orbit", "fly", "top"][index]));
    bind(signal, ["W", "A", "S", "D", "Q", "E"], "Fly; Shift is faster, and dragging turns", () => this.#fly());
    bind(signal, ["Space"], "Hold and drag to pan", () => {});
    describe(signal, "Wheel", "Zoom");
  }

  #fly() {
    if (this.mode !== "fly") this.setMode("fly");
    if (this.flying) return;
    let last = performance.now() - 16;
    const advance = () => {
      const now = performance.now(), way = new THREE.Vector3();
      for (const [code, direction] of Object.entries(FLY_KEYS)) if (held.has(code)) way.add(new THREE.Vector3(...direction));
      const speed = (held.has("ShiftLeft") ? 4 : 1) * Math.max(this.span / 12, 8);
      this.perspective.position.addScaledVector(way.applyQuaternion(this.perspective.quaternion), (speed * (now - last)) / 1000);
      last = now;
      this.redraw();
      this.flying = way.length() > 0 && !this.closed;
      if (this.flying) requestAnimationFrame(advance);
      else if (!this.closed) this.#aimOrbit();
    };
    advance();
  }
}
