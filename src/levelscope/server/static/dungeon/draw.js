// Draws a dungeon's map, its rooms, and one moment of play. One tile is one unit.
import { drawLabel } from "../dom.js";

const TURN = 2 * Math.PI;
const THINGS = ["start", "goal", "ghost", "coin", "heart"];

const ON_DARK = { wall: "#56608a", outside: "#161a24" }; // The tiles' own colours are for paper.

// Each fills a box of side 1.
const ICONS = {
  start: new Path2D("M.5 .05a.45 .45 0 1 0 .001 0z"),
  goal: new Path2D("M.15 0h.12v.08L.95 .33 .27 .6V1H.15z"),
  ghost: new Path2D("M.08 1V.42a.42 .42 0 0 1 .84 0V1L.78 .84 .64 1 .5 .84 .36 1 .22 .84zM.36 .32a.08 .08 0 1 0 .001 0zM.64 .32a.08 .08 0 1 0 .001 0z"),
  coin: new Path2D("M.5 .1a.4 .4 0 1 0 .001 0z"),
  heart: new Path2D("M.5 .92C-.25 .42 .18 -.12 .5 .26 .82 -.12 1.25 .42 .5 .92z"),
};

export function drawIcon(context, { name, colour }, [x, y, width, height] = [0, 0, 1, 1]) {
  context.save();
  context.translate(x, y);
  context.scale(width, height);
  context.fillStyle = ON_DARK[name] ?? colour;
  if (ICONS[name]) context.fill(ICONS[name], "evenodd");
  else context.fillRect(0, 0, 1, 1);
  context.restore();
}

export const rowsOf = (text) => text.trimEnd().split("\n");

/** `moving` leaves out what a frame of play draws. */
export function drawMap(context, tiles, rows, { moving = false, underThings = () => {} } = {}) {
  const byLetter = Object.fromEntries(tiles.map((tile) => [tile.letter, tile]));
  const floor = tiles.find(({ name }) => name === "floor"), things = [];
  context.fillStyle = ON_DARK.outside;
  context.fillRect(0, 0, rows[0].length, rows.length);
  rows.forEach((letters, y) => {
    for (const { 0: run, index: x } of letters.matchAll(/(.)\1*/g)) {
      const tile = byLetter[run[0]], isThing = THINGS.includes(tile.name);
      context.fillStyle = ON_DARK[tile.name] ?? (isThing ? floor : tile).colour;
      if (tile.name !== "outside") context.fillRect(x, y, run.length + 0.02, 1.02);
      if (isThing && (!moving || tile.name === "goal")) things.push(...[...run].map((_, at) => [tile, x + at, y]));
    }
  });
  underThings();
  for (const [tile, x, y] of things) drawIcon(context, tile, [x - 0.15, y - 0.15, 1.3, 1.3]);
}

export const roomColour = (number, lightness = 84) => `hsl(${(number * 137.5) % 360} 48% ${lightness}%)`;

export function drawRooms(context, { numbers, rooms }, width) {
  numbers.forEach((number, at) => {
    if (!number) return;
    context.fillStyle = roomColour(number);
    context.fillRect(at % width, Math.floor(at / width), 1.02, 1.02);
  });
  for (const { number, centre } of rooms) drawLabel(context, number, centre.map((part) => part + 0.5), 2.4, roomColour(number, 38));
}

export function drawRoute(context, route, colour) {
  Object.assign(context, { strokeStyle: colour, lineWidth: 0.22, lineJoin: "round" });
  context.beginPath();
  for (let at = 0; at < route.length; at += 2) context.lineTo(route[at], route[at + 1]);
  context.stroke();
}

export function drawFrame(context, tiles, frame, tilePixels) {
  const named = (name) => tiles.find((tile) => tile.name === name);
  context.save();
  context.scale(1 / tilePixels, 1 / tilePixels);
  for (const { kind, box: [x, y, width, height] } of frame.items) drawIcon(context, named(kind), [x + (width - height) / 2, y, height, height]);
  for (const { box, awake } of frame.ghosts) {
    context.globalAlpha = awake ? 0.95 : 0.5;
    drawIcon(context, named("ghost"), box);
  }
  Object.assign(context, { globalAlpha: 1, fillStyle: "#1d2330" });
  for (const box of frame.swings) context.fillRect(...box);
  const [x, y, size] = frame.player;
  drawIcon(context, named("start"), frame.player);
  context.fillStyle = "#fff";
  context.beginPath();
  context.arc(x + size * (0.5 + 0.22 * frame.facing[0]), y + size * (0.5 + 0.22 * frame.facing[1]), size / 7, 0, TURN);
  context.fill();
  context.restore();
}

export const describeFrame = ({ hp, coins, kills }) => `Health ${Math.max(hp, 0)} · coins ${coins} · kills ${kills}`;

/** The whole map, fitted into a canvas. */
export function drawSmall(canvas, tiles, text) {
  const rows = rowsOf(text), context = canvas.getContext("2d");
  const scale = 0.94 * Math.min(canvas.width / rows[0].length, canvas.height / rows.length);
  context.reset();
  context.fillStyle = ON_DARK.outside;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.translate((canvas.width - scale * rows[0].length) / 2, (canvas.height - scale * rows.length) / 2);
  context.scale(scale, scale);
  drawMap(context, tiles, rows);
  return canvas;
}
