// The bird's-eye view: each vehicle's footprint on the road, before the camera.

import { byId, shape } from "../dom.js";

const [SIDE, MARGIN] = [300, 18]; // of the square, in its own units
const LEAST_REACH = 12; // metres
const CELLS = [2, 5, 10, 20, 50, 100]; // the grid takes the first of these metres that is not crowded
const LEAST_CELL = 30;

export function showFromAbove(rows, picked) {
  const placed = [...rows.entries()].filter(([, row]) => row.drawing?.footprint);
  byId("above").hidden = !placed.length;
  if (!placed.length) return;
  const corners = [[0, 0], [0, LEAST_REACH], ...placed.flatMap(([, row]) => row.drawing.footprint)];
  const [[left, right], [near, far]] = [0, 1].map((axis) =>
    [Math.min, Math.max].map((extreme) => extreme(...corners.map((corner) => corner[axis]))),
  );
  const zoom = (SIDE - 2 * MARGIN) / Math.max(right - left, far - near);
  const point = ([x, z]) => [SIDE / 2 + zoom * (x - (left + right) / 2), SIDE - MARGIN - zoom * (z - near)];
  const [cx, cy] = point([0, 0]);
  const bearings = placed[0][1].drawing.bearings.map((degrees) => (degrees * Math.PI) / 180);
  const edges = bearings.map((angle) => [cx + 9e3 * Math.sin(angle), cy - 9e3 * Math.cos(angle)]);
  const picture = byId("above").querySelector("svg");
  picture.setAttribute("viewBox", `0 0 ${SIDE} ${SIDE}`);
  picture.replaceChildren(
    shape("polygon", { class: "sight", points: [[cx, cy], ...edges].join(" ") }),
    ...grid(cx, cy, zoom),
    shape("circle", { class: "camera", cx, cy, r: 4 }),
    ...placed.map(([number, row]) => vehicle(row.drawing.footprint.map(point), number, number === picked)),
  );
}

function grid(x, y, zoom) {
  const metres = CELLS.find((cell) => cell * zoom >= LEAST_CELL) ?? CELLS.at(-1);
  const step = Math.max(metres * zoom, LEAST_CELL);
  const lines = [];
  const labels = [];
  for (let count = 0; count * step < SIDE; count++) {
    const [offset, ahead] = [count * step, y - count * step];
    lines.push(`M${x - offset} 0V${SIDE}M${x + offset} 0V${SIDE}M0 ${ahead}H${SIDE}`);
    if (count && ahead > 14) labels.push(shape("text", { x: 4, y: ahead - 3 }, `${Math.round(offset / zoom)} m`));
  }
  return [shape("path", { class: "grid", d: lines.join("") }), ...labels];
}

/** Its front two corners come first. */
function vehicle(corners, number, isPicked) {
  const x = Math.min(Math.max(...corners.map((corner) => corner[0])) + 3, SIDE - 15);
  return shape(
    "g",
    { "data-number": number, class: isPicked ? "picked" : "" },
    shape("polygon", { points: corners.join(" ") }),
    shape("polyline", { points: corners.slice(0, 2).join(" ") }),
    shape("text", { x, y: (corners[0][1] + corners[2][1]) / 2 + 4 }, `${number + 1}`),
  );
}
