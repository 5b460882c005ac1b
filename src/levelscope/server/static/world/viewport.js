// The 3D canvas and its three cameras: orbit, fly and from above. It draws only when something has changed.
import { recall, recallNumbers, remember } from "../address.js";
import { clamp, h, onNextFrame } from "../dom.js";
import { bind, describe, held } from "../keys.js";
import * as THREE from "../vendor/three.js";
import { Pins } from "./pins.js";

const FLY_KEYS = { KeyW: [0, 0, -1], KeyS: [0, 0, 1], KeyA: [-1, 0, 0], KeyD: [1, 0, 0], KeyE: [0, 1, 0], KeyQ: [0, -1, 0] };
const DRAG_PIXELS = 4;

/** Sends `mode`, and `hover` and `pick` with the pointer's ray. */
export class Viewport extends EventTarget {
  scene = new THREE.Scene();
  #named = new Map();

  constructor({ size, focus, is_side_view: isSideView }, signal) {
    super();
    this.canvas = h("canvas", { "aria-label": "The level in 3D" });
    try {
      this.renderer = new THREE.WebGLRenderer({ canvas: this.canvas, context: this.#context() });
    } catch {
      throw new Error("This browser has no WebGL 2, which the 3D view needs.");
    }
    this.pins = new Pins(this.redraw);
    this.span = Math.max(...size);
    this.perspective = new THREE.PerspectiveCamera(50, 1, 0.3, 10 * this.span + 100);
    this.perspective.rotation.order = "YXZ";
    this.above = new THREE.OrthographicCamera(-1, 1, 1, -1, 0, size[1] + 20);
    this.above.up.set(0, 0, -1);

    const middle = new THREE.Vector3(...(isSideView ? size.map((length) => length / 2) : focus));
    this.outward = isSideView ? new THREE.Vector3(0, 0.15, 1.3) : new THREE.Vector3(0.35, 0.95, 1.05);
    const [x, y, z, ...target] = recallNumbers("camera") ?? [];
    this.perspective.position.copy(middle).addScaledVector(this.outward, this.span);
    if (target.length === 3) this.perspective.position.set(x, y, z);
    this.orbit = this.#controls(this.perspective, target.length === 3 ? new THREE.Vector3(...target) : middle);
    const [panX, panZ, zoom] = recallNumbers("above") ?? [size[0] / 2, size[2] / 2, 1];
    this.above.position.set(panX, size[1] + 10, panZ);
    this.above.zoom = zoom;
    this.halfDepth = 0.54 * Math.max(size[2], size[0] / 1.1);
    this.pan = Object.assign(this.#controls(this.above, new THREE.Vector3(panX, 0, panZ)), { enableRotate: false });
    this.pan.mouseButtons.LEFT = THREE.MOUSE.PAN;

    this.#listen(signal);
    this.setMode(recall("mode") ?? "orbit");
    const resizing = new ResizeObserver(() => this.redraw());
    resizing.observe(this.canvas);
    signal.addEventListener("abort", () => {
      this.closed = true;
      resizing.disconnect();
      [this.orbit, this.pan, this.renderer].forEach((part) => part.dispose());
      this.renderer.forceContextLoss();
    });
  }

  /** Smoothing edges is too slow where the browser draws without a graphics card. */
  #context() {
    const probe = h("canvas").getContext("webgl2");
    const driver = probe.getParameter(probe.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER);
    return this.canvas.getContext("webgl2", { antialias: !/swiftshader|llvmpipe|basic render/i.test(driver) });
  }

  #controls(camera, target) {
    const controls = Object.assign(new THREE.OrbitControls(camera, this.canvas), { zoomToCursor: true });
    controls.target.copy(target);
    controls.update();
    controls.addEventListener("change", this.redraw);
    controls.addEventListener("end", () => this.#rememberCamera());
    return controls;
  }

  get camera() {
    return this.mode === "top" ? this.above : this.perspective;
  }

  /** Put `object` in the scene in place of the last one with this name. */
  place(name, object) {
    const old = this.#named.get(name);
    old?.removeFromParent().traverse((part) => (part.geometry?.dispose(), part.material?.dispose()));
    this.#named.set(name, object);
    if (object) this.scene.add(object);
    this.redraw();
  }

  setMode(mode) {
    if (this.mode === "fly") this.#aimOrbit();
    this.mode = ["fly", "top"].includes(mode) ? mode : "orbit";
    this.orbit.enabled = this.mode === "orbit";
    this.pan.enabled = this.mode === "top";
    this.perspective.fov = this.mode === "fly" ? 70 : 50;
    this.scene.background = new THREE.Color(this.mode === "fly" ? "#a9cdf0" : "#10131a");
    remember({ mode: this.mode });
    this.dispatchEvent(new Event("mode"));
    this.redraw();
  }

  /** Put a spot in the middle, with about `across` cells in view. A camera that is too low to see over walls is raised. */
  frame(spot, across) {
    if (this.mode === "fly") this.setMode("orbit");
    const way = this.perspective.position.clone().sub(this.orbit.target).normalize();
    if (this.outward.y > 0.5) way.setY(Math.max(way.y, 1.2)).normalize();
    this.orbit.target.set(...spot);
    this.perspective.position.copy(this.orbit.target).addScaledVector(way, 1.1 * across);
    this.pan.target.set(spot[0], 0, spot[2]);
    this.above.position.setX(spot[0]).setZ(spot[2]);
    this.above.zoom = (2 * this.halfDepth) / across;
    [this.orbit, this.pan].forEach((controls) => controls.update());
    this.#rememberCamera();
    this.redraw();
  }

  lookFrom(eye) {
    this.setMode("fly");
    this.perspective.position.set(...eye);
    this.perspective.rotation.x = this.perspective.rotation.z = 0;
    this.#aimOrbit();
  }

  #aimOrbit() {
    this.orbit.target.copy(this.perspective.position).addScaledVector(this.perspective.getWorldDirection(new THREE.Vector3()), 20);
    this.#rememberCamera();
  }

  #rememberCamera() {
    const { x, z } = this.above.position;
    remember({ camera: [...this.perspective.position, ...this.orbit.target], above: [x, z, this.above.zoom] });
  }

  redraw = onNextFrame(() => {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (this.closed || !width) return;
    if (this.canvas.width !== Math.floor(width * devicePixelRatio) || this.canvas.height !== Math.floor(height * devicePixelRatio)) {
      this.renderer.setDrawingBufferSize(width, height, devicePixelRatio);
    }
    const halfWidth = (this.halfDepth * width) / height;
    Object.assign(this.above, { left: -halfWidth, right: halfWidth, top: this.halfDepth, bottom: -this.halfDepth });
    this.perspective.aspect = width / height;
    this.camera.updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
    this.pins.project(this.camera, width, height);
  });

  #sendRay(type, { offsetX, offsetY }) {
    const caster = new THREE.Raycaster();
    const pointer = new THREE.Vector2((2 * offsetX) / this.canvas.clientWidth - 1, 1 - (2 * offsetY) / this.canvas.clientHeight);
    caster.setFromCamera(pointer, this.camera);
    this.dispatchEvent(new CustomEvent(type, { detail: { start: [...caster.ray.origin], direction: [...caster.ray.direction] } }));
  }

  #listen(signal) {
    let down;
    const on = (type, listener, capture) => this.canvas.addEventListener(type, listener, { capture });
    on("pointerdown", (event) => {
      down = event;
      this.orbit.mouseButtons.LEFT = held.has("Space") ? THREE.MOUSE.PAN : THREE.MOUSE.ROTATE;
    }, true);
    on("pointermove", (event) => {
      if (!event.buttons) return this.#sendRay("hover", event);
      if (this.mode !== "fly") return;
      const { rotation } = this.perspective;
      rotation.set(clamp(rotation.x - event.movementY / 250, -1.5, 1.5), rotation.y - event.movementX / 250, 0);
      this.redraw();
    });
    on("pointerup", (event) => {
      if (this.mode === "fly") this.#aimOrbit();
      if (down?.button === 0 && Math.hypot(event.x - down.x, event.y - down.y) < DRAG_PIXELS) this.#sendRay("pick", event);
    });
    on("wheel", (event) => {
      if (this.mode !== "fly") return;
      this.perspective.translateZ(event.deltaY / 30);
      this.redraw();
    });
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
