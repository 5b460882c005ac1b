// Labels over cells. They keep their size on screen, and step aside so that none covers another.
import { drawLabel } from "../dom.js";

const RADIUS = 9; // In pixels.
const APART = 2 * RADIUS + 2;
const DARK = "#10131a";

/** The nearest place to `wanted` that is clear of those `taken`, sought in rings around it. All are in pixels. */
function freePlace(wanted, taken) {
  for (let ring = 0; ; ring++) {
    for (let step = 0; step < Math.max(6 * ring, 1); step++) {
      const turn = ring && (Math.ceil(step / 2) * (-1) ** step * Math.PI) / (3 * ring); // From straight up, to each side in turn.
      const [x, y] = [wanted[0] + ring * APART * Math.sin(turn), wanted[1] - ring * APART * Math.cos(turn)];
      if (taken.every(([otherX, otherY]) => Math.hypot(x - otherX, y - otherY) > APART - 1)) return [x, y];
    }
  }
}

/** Each pin has a `cell`, a `label` and a `colour`. Gives their middles, in pixels from the level's corner. */
export function drawPins(context, scale, pins) {
  const middles = [];
  for (const { cell: [x, y] } of pins) middles.push(freePlace([(x + 0.5) * scale, y * scale - RADIUS], middles));
  context.save();
  context.scale(1 / scale, 1 / scale);
  Object.assign(context, { strokeStyle: DARK, lineWidth: 1.5 });
  context.beginPath();
  pins.forEach(({ cell: [x, y] }, index) => {
    context.moveTo(...middles[index]);
    context.lineTo((x + 0.5) * scale, y * scale + Math.min(scale / 2, 4));
  });
  context.stroke();
  pins.forEach(({ label, colour }, index) => {
    context.fillStyle = colour;
    context.beginPath();
    context.arc(...middles[index], RADIUS, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
    drawLabel(context, label, middles[index], 1.3 * RADIUS, DARK);
  });
  context.restore();
  return middles.map((middle) => middle.map(Math.round));
}
