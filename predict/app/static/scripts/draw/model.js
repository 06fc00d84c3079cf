// A CAD model over its object: green edges, a white 3D box with an amber front, and an arrow from the nose.
// An exact object has no nose, and shows its CAD file's axes instead.

import { height, width } from "../boxes.js";
import { visibilityTest } from "./depth.js";
import { project, projectBy } from "./projection.js";

const [GREEN, AMBER, WHITE] = ["#28ff46", "#ffbe1e", "#ffffffb0"];
const AXES = Object.entries({ X: "#e5322d", Y: "#12963a", Z: "#2f6bff" });
const LONGEST_ARROW = 0.35; // of the box's longer side
const PIECE = 5; // pixels; a longer edge may be partly hidden
// The faces of the 3D box, with the front first. Each runs clockwise in the picture when it faces the camera.
const CUBOID = [
  "000 001 101 100",
  "010 110 111 011",
  "000 010 011 001",
  "100 101 111 110",
  "000 100 110 010",
  "001 011 111 101",
].map((face) => face.split(" ").map((corner) => [...corner].map(Number)));

/** `box` and any `projection` are in the canvas's pixels, and `share` is the object's of the photo. */
export function drawModel(context, mesh, angles, box, share, projection) {
  const { points, place } = projection ? projectBy(mesh, projection) : project(mesh, angles, box, share);
  const faces = CUBOID.map((face) => face.map(place));
  const size = Math.max(width(box), height(box));
  const weight = Math.min(Math.max(size / 400, 0.6), 1.4);
  stroke(context, outlines(faces.filter(isClockwise)), WHITE, 1);
  stroke(context, visibleEdges(mesh, points), GREEN, weight);
  if (mesh.axes) return drawAxes(context, mesh.axes.map(place), 1.5 + weight);
  const [front, arrow] = [faces[0], outlines([shortArrow(mesh, place, LONGEST_ARROW * size)])];
  stroke(context, arrow, AMBER, 1 + weight);
  // Otherwise the arrow lies behind the object, which it must not cover.
  if (isClockwise(front)) {
    stroke(context, outlines([front]), AMBER, 1 + weight);
    context.fillStyle = AMBER;
    context.fill(arrow);
  }
}

/** From close by, perspective would make it larger than the object. */
function shortArrow(mesh, place, longest) {
  const arrows = [1, 0.8, 0.6, 0.45, 0.3].map((scale) =>
    mesh.arrow.map(([x, y, z]) => place([0.5 + scale * (x - 0.5), scale * y, z])),
  );
  const fits = (arrow) => arrow.every((a) => arrow.every((b) => Math.max(a[0] - b[0], a[1] - b[1]) <= longest));
  return arrows.find(fits) ?? arrows.at(-1);
}

function drawAxes(context, [origin, ...tips], weight) {
  Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const [number, [name, colour]] of AXES.entries()) {
    stroke(context, outlines([[origin, tips[number]]]), colour, weight);
    context.beginPath();
    context.arc(...tips[number], 9, 0, 2 * Math.PI);
    context.fillStyle = colour;
    context.fill();
    context.fillStyle = "#fff";
    context.fillText(name, ...tips[number]);
  }
}

function visibleEdges(mesh, points) {
  const shows = visibilityTest(points, mesh.faces);
  const path = new Path2D();
  for (const { from, to, side, otherSide, marked } of mesh.edges) {
    const [x, y, nearness] = [points[from], points[from + 1], points[from + 2]];
    const [dx, dy, dn] = [points[to] - x, points[to + 1] - y, points[to + 2] - nearness];
    const leftOf = (corner) => dx * (points[corner + 1] - y) > dy * (points[corner] - x);
    // On the outline, both of an edge's faces fall to one side of it.
    if (!marked && leftOf(side) !== leftOf(otherSide)) continue;
    const pieces = Math.ceil(Math.hypot(dx, dy) / PIECE);
    let drawing = false;
    for (let piece = 0; piece < pieces; piece++) {
      const [start, middle, end] = [piece / pieces, (piece + 0.5) / pieces, (piece + 1) / pieces];
      const visible = shows(x + dx * middle, y + dy * middle, nearness + dn * middle);
      if (visible && !drawing) path.moveTo(x + dx * start, y + dy * start);
      if (visible) path.lineTo(x + dx * end, y + dy * end);
      drawing = visible;
    }
  }
  return path;
}

const isClockwise = ([a, b, c]) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
const outlines = (polygons) => new Path2D(polygons.map((corners) => `M${corners.join("L")}Z`).join(""));

function stroke(context, path, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth, lineJoin: "bevel" });
  context.stroke(path);
}
