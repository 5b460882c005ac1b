// What to draw between two scenes: everything takes its step, and then falls. It is worked out from the scenes alone.

const MILLISECONDS_A_STEP = 110;
const MOST_MOVING = 200;
const DIRECTIONS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };

const shifted = (cells, step) => cells.map(([x, y]) => [x + step[0], y + step[1]]);
const offset = ([x, y], [toX, toY]) => [toX - x, toY - y];
const distance = (from, to) => Math.hypot(...offset(from, to));
const between = (from, to, share) => to.map((cell, index) => cell.map((part, axis) => part + (1 - share) * ((from[index] ?? from.at(-1))[axis] - part)));

/** The bodies of each brush. A tile is a body of one cell. */
function bodiesOf(things) {
  return new Map([...Map.groupBy(things, ({ brush }) => brush)].map(([brush, some]) => [brush, some.map(({ cells }) => cells)]));
}

const tilesOf = ({ layers }) => layers.flatMap((rows) => rows.flatMap((names, y) => names.flatMap((brush, x) => (brush ? [{ brush, cells: [[x, y]] }] : []))));

/** Pairs each body that has left a place with the nearest that has come to one. It may have no partner. */
function paired(before, after, canReach) {
  const [had, has] = [before, after].map((bodies) => new Set(bodies.map(String)));
  const gone = before.filter((cells) => !has.has(`${cells}`)), come = after.filter((cells) => !had.has(`${cells}`));
  if (gone.length > MOST_MOVING) return [];
  return gone.flatMap((from) => {
    const [to] = come.filter((cells) => canReach(from[0], cells[0])).sort((one, other) => distance(from[0], one[0]) - distance(from[0], other[0]));
    if (!to) return [[from, null]];
    come.splice(come.indexOf(to), 1);
    // When a row of like things is pushed along, only its two ends differ.
    const step = offset(from[0], to[0]).map(Math.sign), length = Math.max(...offset(from[0], to[0]).map(Math.abs));
    const row = Array.from({ length }, (_, index) => shifted(from, step.map((part) => part * index)));
    return length > 1 && row.every((cells) => had.has(`${cells}`)) ? row.map((cells) => [cells, shifted(cells, step)]) : [[from, to]];
  });
}

/** A path has a body's cells at the start, after its step, and at the end. */
function pathsBetween(before, after, move, { canReach = () => true, isSteeredSnake = /** @type {(brush: string) => boolean} */ (() => false) }) {
  const later = bodiesOf(after), direction = DIRECTIONS[move[0]];
  return [...bodiesOf(before)].flatMap(([brush, bodies]) => paired(bodies, later.get(brush) ?? [], canReach).map(([from, to]) => {
    if (direction && isSteeredSnake(brush)) return { brush, from, to, stepped: [...shifted([from[0]], direction), ...from].slice(0, (to ?? from).length) };
    const [across, down] = to ? offset(from[0], to[0]) : [0, 0];
    return { brush, from, to, stepped: shifted(from, [across, Math.min(down, move[0] === "down" ? 1 : 0)]) };
  }));
}

function without(scene, tiles) {
  const taken = new Set(tiles.map(([brush, cells]) => `${brush},${cells}`));
  return scene.layers.map((rows) => rows.map((names, y) => names.map((brush, x) => (taken.has(`${brush},${x},${y}`) ? null : brush))));
}

/** `move` is the action and the piece that led from `before` to `after`. `sceneAt` takes a time up to `milliseconds`. */
export function motionBetween(game, before, after, move) {
  const isSteeredSnake = (brush) => (move[1] ?? brush) === brush && game.looks.some(({ name, shape }) => name === brush && shape === "snake");
  const walksOrFalls = ([x, y], [toX, toY]) => x === toX || y === toY || (Math.abs(toX - x) === 1 && toY > y);
  const isGround = ({ brush }) => game.looks.some(({ name, shape, sprite }) => name === brush && shape === "fill" && !sprite);
  const [oldTiles, newTiles] = [before, after].map((scene) => tilesOf(scene).filter((tile) => !isGround(tile)));
  const tiles = pathsBetween(oldTiles, newTiles, move, { canReach: walksOrFalls }).filter(({ to }) => to);
  const pieces = pathsBetween(before.pieces, after.pieces, move, { isSteeredSnake });
  const paths = [...tiles, ...pieces];
  const depthOf = ({ stepped, to }) => (to && to[0][0] === stepped[0][0] ? Math.max(to[0][1] - stepped[0][1], 0) : 0);
  const deepest = Math.max(0, ...paths.map(depthOf));

  const still = (scene, end) => ({
    tiles: scene.tiles,
    layers: without(scene, tiles.map((path) => [path.brush, path[end]])),
    pieces: scene.pieces.filter(({ brush, cells }) => !pieces.some((path) => path.brush === brush && `${path[end]}` === `${cells}`)),
  });
  const [stepping, falling] = [still(before, "from"), still(after, "to")];
  const adding = (scene, moving, cellsOf) => ({ ...scene, pieces: [...scene.pieces, ...moving.map((path) => ({ brush: path.brush, cells: cellsOf(path) }))] });
  const sceneAt = (time) => {
    const steps = time / MILLISECONDS_A_STEP, fallen = (steps - 1) ** 2;
    if (steps < 1) return adding(stepping, paths, ({ from, stepped }) => between(from, stepped, steps));
    return adding(falling, paths.filter(({ to }) => to), (path) => shifted(path.to, [0, Math.min(fallen - depthOf(path), 0)]));
  };
  return { milliseconds: paths.length ? MILLISECONDS_A_STEP * (1 + Math.sqrt(deepest)) : 0, sceneAt };
}
