export {
  Box3, Box3Helper, BufferAttribute, BufferGeometry, Color, ConeGeometry, Data3DTexture, DataTexture, DoubleSide, Group,
  Mesh, MeshBasicMaterial, MOUSE, OrthographicCamera, PerspectiveCamera, Raycaster, RedIntegerFormat, Scene,
  ShaderMaterial, SphereGeometry, CircleGeometry, Vector2, Vector3, WebGLRenderer,
} from "three";
export { OrbitControls } from "three/addons/controls/OrbitControls.js";
export { Line2 } from "three/addons/lines/Line2.js";
export { LineGeometry } from "three/addons/lines/LineGeometry.js";
export { LineMaterial } from "three/addons/lines/LineMaterial.js";
