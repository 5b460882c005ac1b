// Draws any game's scene from its brushes' colours, shapes and sprites. One cell is one unit.

const TURN = 2 * Math.PI;

function polygon(context, points) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  context.fill();
}

function disc(context, x, y, radius, colour = context.fillStyle) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  context.fill();
}

const star = (x, y, points, outer, inner) => Array.from({ length: 2 * points }, (_, index) => {
  const angle = (index * TURN) / (2 * points), radius = index % 2 ? inner : outer;
  return [x + radius * Math.sin(angle), y - radius * Math.cos(angle)];
});

function eyes(context, x, y, [towardX, towardY]) {
  for (const side of [-0.17, 0.17]) {
    const [eyeX, eyeY] = [x + side + 0.08 * towardX, y - 0.07 + 0.08 * towardY];
    disc(context, eyeX, eyeY, 0.13, "#fff");
    disc(context, eyeX + 0.04 * towardX, eyeY + 0.04 * towardY, 0.06, "#1d2330");
  }
}

// Each gets the middle of a cell.
const SHAPES = {
  fill: (context, x, y) => context.fillRect(x - 0.5, y - 0.5, 1, 1),
  spike: (context, x, y) => polygon(context, star(x, y, 8, 0.5, 0.24)),
  star: (context, x, y) => polygon(context, star(x, y + 0.03, 5, 0.48, 0.22)),
  dot: (context, x, y) => disc(context, x, y, 0.17),
  disc(context, x, y) {
    disc(context, x, y, 0.34);
    disc(context, x - 0.11, y - 0.12, 0.08, "#fff8");
  },
  player(context, x, y) {
    disc(context, x, y, 0.42);
    eyes(context, x, y, [0, 0]);
  },
  snake: (context, x, y) => SHAPES.player(context, x, y),
  ring(context, x, y) {
    Object.assign(context, { strokeStyle: context.fillStyle, lineWidth: 0.14 });
    context.beginPath();
    context.arc(x, y, 0.34, 0, TURN);
    context.stroke();
  },
  block(context, x, y) {
    context.beginPath();
    context.roundRect(x - 0.44, y - 0.44, 0.88, 0.88, 0.12);
    context.fill();
    context.fillStyle = "#0002";
    context.fillRect(x - 0.22, y - 0.22, 0.44, 0.44);
  },
};

const pictures = new WeakMap();

function pictureOf([colours, rows]) {
  const picture = new OffscreenCanvas(rows[0].length, rows.length), context = picture.getContext("2d");
  rows.forEach((row, y) => [...row].forEach((pixel, x) => {
    if (pixel === ".") return;
    context.fillStyle = colours[parseInt(pixel, 36)];
    context.fillRect(x, y, 1, 1);
  }));
  return picture;
}

function drawSprite(context, sprite, [x, y]) {
  if (!pictures.has(sprite)) pictures.set(sprite, pictureOf(sprite));
  context.imageSmoothingEnabled = false;
  context.drawImage(pictures.get(sprite), x, y, 1, 1);
}

export function drawShape(context, { shape, colour, sprite }, [x, y]) {
  if (sprite) return drawSprite(context, sprite, [x, y]);
  context.fillStyle = colour;
  SHAPES[shape](context, x + 0.5, y + 0.5);
}

export function drawLine(context, cells, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  for (const [x, y] of [cells[0], ...cells]) context.lineTo(x + 0.5, y + 0.5);
  context.stroke();
}

function drawPiece(context, brush, cells) {
  if (brush.shape !== "snake" || brush.sprite) {
    if (cells.length > 1 && brush.shape === "block") drawLine(context, cells, brush.colour, 0.12);
    return cells.forEach((cell) => drawShape(context, brush, cell));
  }
  drawLine(context, cells, brush.colour, 0.84);
  cells.forEach(([x, y], index) => index && disc(context, x + 0.5, y + 0.5, 0.16, "#fff4"));
  const [[x, y], [neckX, neckY] = [x, y]] = cells;
  eyes(context, x + 0.5, y + 0.5, [x - neckX, y - neckY]);
}

/** The whole scene, fitted into a canvas, and standing on its lower edge. */
export function drawSmall(canvas, game, scene) {
  const [width, height] = [scene.tiles[0].length, scene.tiles.length], context = canvas.getContext("2d");
  const scale = Math.max(Math.floor(Math.min(canvas.width / width, canvas.height / height)), 1);
  context.reset();
  context.fillStyle = game.brushes[0].colour;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.translate(Math.round((canvas.width - scale * width) / 2), canvas.height - scale * height);
  context.scale(scale, scale);
  drawScene(context, game, scene);
}

export function drawScene(context, game, { layers, tiles, pieces }) {
  const brushes = new Map(game.looks.map((brush) => [brush.name, brush]));
  const [width, height] = [tiles[0].length, tiles.length];
  context.fillStyle = game.looks[0].colour;
  context.fillRect(0, 0, width, height);
  tiles.forEach((names, y) => names.forEach((_, x) => {
    if (game.looks[0].sprite) drawShape(context, game.looks[0], [x, y]);
    for (const layer of layers) if (layer[y][x]) drawShape(context, brushes.get(layer[y][x]), [x, y]);
    context.fillStyle = (x + y) % 2 ? "#0000" : "#00000009";
    context.fillRect(x, y, 1, 1);
  }));
  for (const { brush, cells } of pieces) if (cells.length) drawPiece(context, brushes.get(brush), cells);
  // A goal shows through whatever stands on it.
  for (const [x, y] of pieces.flatMap(({ cells }) => cells)) {
    const goal = layers.map((layer) => brushes.get(layer[y]?.[x])).find((brush) => brush?.shape === "dot" && !brush.sprite);
    if (!goal) continue;
    Object.assign(context, { strokeStyle: goal.colour, lineWidth: 0.1 });
    context.beginPath();
    context.roundRect(x + 0.06, y + 0.06, 0.88, 0.88, 0.12);
    context.stroke();
  }
}
