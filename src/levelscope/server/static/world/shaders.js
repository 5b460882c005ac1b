// How blocks, triangles and the tiles on floors are coloured. Positions are in the window's cells.

export const VERTEX = `
  attribute vec4 tint;
  varying vec3 place;
  varying vec4 colour;
  varying vec2 onPicture;
  void main() {
    place = position;
    colour = tint;
    onPicture = uv;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

// A volume has a bit for each cell, packed along y.
const COMMON = `
  uniform highp usampler3D seen;
  uniform float focus, slice;
  varying vec3 place;
  varying vec4 colour;
  varying vec2 onPicture;
  bool isSet(highp usampler3D volume, vec3 at) {
    ivec3 cell = ivec3(floor(at));
    return (texelFetch(volume, ivec3(cell.x, cell.y >> 3, cell.z), 0).r >> uint(cell.y & 7) & 1u) == 1u;
  }
  uniform highp usampler2D cutaway;
  uniform bool areRoofsOff;
  bool isCutAway() {
    ivec2 column = clamp(ivec2(place.zx), ivec2(0), textureSize(cutaway, 0) - 1);
    return areRoofsOff && place.y > float(texelFetch(cutaway, column, 0).r) - 0.01;
  }
  vec3 inFocus(vec3 lit, bool isLit) {
    return isLit ? mix(lit, vec3(1.0, 0.62, 0.18), 0.6) : mix(lit, dot(lit, vec3(0.33)) * vec3(0.66, 0.72, 0.86), 0.7);
  }`;

// The fourth byte of a face's colour is the side that it looks to.
const FACE = `${COMMON}
  struct Face { vec3 outward, across, along; vec2 within; };
  Face faceHere() {
    int side = int(colour.a * 255.0 + 0.5), axis = side / 2;
    vec3 way = vec3(axis == 0, axis == 1, axis == 2);
    return Face(way * float(2 * (side & 1) - 1), way.zxy, way.yzx, fract(vec2(dot(place, way.zxy), dot(place, way.yzx))));
  }`;

export const BLOCKS = `${FACE}
  uniform highp usampler3D solid;
  uniform float opacity;
  float noise(vec3 at) {
    return fract(sin(dot(floor(at), vec3(12.99, 78.23, 37.72))) * 437.5);
  }
  // Ambient occlusion: a face darkens toward the blocks that stand at its edges.
  float shadow(Face face) {
    vec3 front = place + 0.99 * face.outward;
    vec2 toEdge = sign(face.within - 0.5), near = abs(2.0 * face.within - 1.0);
    vec3 one = toEdge.x * face.across, other = toEdge.y * face.along;
    vec3 blocked = vec3(isSet(solid, front + one), isSet(solid, front + other), isSet(solid, front + one + other));
    return max(max(blocked.x * near.x, blocked.y * near.y), blocked.z * near.x * near.y);
  }
  void main() {
    float closeness = clamp(1.0 - 6.0 * length(fwidth(place)), 0.0, 1.0);
    if (place.y > slice + 0.01) discard;
    Face face = faceHere();
    vec3 inside = place - 0.01 * face.outward;
    #if defined(PLANT)
      float along = 5.0 * (place.x + place.z);
      if (abs(fract(along) - 0.5) > 0.42 - 0.4 * fract(place.y)) discard;
      vec3 lit = colour.rgb * (0.72 + 0.35 * fract(place.y));
    #else
      if (!gl_FrontFacing && opacity == 1.0) { gl_FragColor = vec4(0.16, 0.17, 0.21, 1.0); return; }
      float grain = 0.05 * noise(inside) + 0.07 * closeness * (noise(4.0 * inside) - 0.5);
      vec3 lit = colour.rgb * (0.76 + dot(face.outward, vec3(0.07, 0.24, 0.14)) + grain) * (1.0 - 0.34 * shadow(face));
    #endif
    // Snow and plants are not seen themselves, so they take after the block that they lie on.
    if (focus > 0.0) lit = inFocus(lit, isSet(seen, inside) || (!isSet(solid, inside) && isSet(seen, inside - vec3(0, 1, 0))));
    gl_FragColor = vec4(lit, opacity);
  }`;

export const CELLS = `${FACE}
  void main() {
    Face face = faceHere();
    vec2 pixel = vec2(fwidth(dot(place, face.across)), fwidth(dot(place, face.along)));
    if (place.y > slice + 0.01 || isCutAway()) discard;
    vec2 edge = 1.0 - clamp(min(face.within, 1.0 - face.within) / pixel, 0.0, 1.0);
    float line = max(edge.x, edge.y) * clamp(0.2 / max(pixel.x, pixel.y), 0.0, 1.0);
    gl_FragColor = mix(vec4(vec3(0.37, 0.83, 0.9) * (0.7 + dot(face.outward, vec3(0.1, 0.3, 0.18))), 0.4), vec4(0.03, 0.13, 0.2, 0.85), line);
  }`;

// A triangle may face either way. A cell that is seen lies just behind the surface, or around it.
export const TRIANGLES = `${COMMON}
  uniform vec3 low, high;
  uniform sampler2D picture;
  uniform bool hasPicture;
  uniform float cutoff, height;
  uniform vec4 toMapX, toMapY;
  uniform vec3 facing;
  void main() {
    vec3 outward = normalize(cross(dFdx(place), dFdy(place)));
    float light = 0.68 + dot(outward, vec3(0.16, 0.32, 0.1));
    vec4 base = colour;
    #if defined(SHOWS_MAP)
      // A wall's side takes the colours of its top, from just inside its edge.
      vec4 inside = vec4(place - 0.2 * outward, 1.0);
      vec4 painted = hasPicture ? texture(picture, vec2(dot(inside, toMapX), dot(inside, toMapY))) : vec4(0);
      base.rgb = mix(base.rgb, painted.rgb, painted.a);
      light = mix(0.75 * light, 1.0, max(dot(outward, facing), 0.0));
    #else
      if (hasPicture) base *= texture(picture, onPicture);
      if (base.a < cutoff) discard;
      light *= 0.84 + 0.26 * clamp(place.y / height, 0.0, 1.0); // So that floors of one colour show their heights.
    #endif
    if (place.y > slice + 0.01 || any(lessThan(place, low)) || any(greaterThan(place, high)) || isCutAway()) discard;
    vec3 lit = base.rgb * light;
    if (focus > 0.0) lit = inFocus(lit, isSet(seen, place - 0.5 * outward) || isSet(seen, place + 0.1 * outward));
    #if !defined(BLENDED)
      base.a = 1.0;
    #endif
    gl_FragColor = vec4(lit, base.a);
  }`;

export const TILES = `${COMMON}
  void main() {
    if (place.y > slice + 0.5) discard;
    gl_FragColor = colour;
  }`;
