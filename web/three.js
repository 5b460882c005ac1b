export {
  Box3, Box3Helper, BufferAttribute, BufferGeometry, Color, Data3DTexture, DataTexture, DoubleSide, FrontSide, Group,
  LinearFilter, Mesh, MeshBasicMaterial, MOUSE, NearestFilter, OrthographicCamera, PerspectiveCamera, Quaternion,
  Raycaster, RedIntegerFormat, RepeatWrapping, Scene, ShaderMaterial, Texture, UnsignedShortType, Vector2, Vector3,
  WebGLRenderer,
} from "three";
export { OrbitControls } from "three/addons/controls/OrbitControls.js";
export { Line2 } from "three/addons/lines/Line2.js";
export { LineGeometry } from "three/addons/lines/LineGeometry.js";
export { LineMaterial } from "three/addons/lines/LineMaterial.js";
