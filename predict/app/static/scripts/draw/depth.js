// A depth buffer, to tell which edges are hidden. It is small, so that 10,000 faces take milliseconds without a GPU.

import { rangeOf } from "./projection.js";

const LONGER_SIDE = 320;
// A point shows if it lies no more than this share of the mesh's own depth behind the surface.
const TOLERANCE = 0.006;

/** A function of a projected point's x, y and 1 / depth, which tells whether it shows. */
export function visibilityTest(points, faces) {
  const [[x1, x2], [y1, y2], [least, most]] = [0, 1, 2].map((axis) => rangeOf(points, axis));
  const scale = LONGER_SIDE / Math.max(x2 - x1, y2 - y1);
  const [columns, rows] = [x2 - x1, y2 - y1].map((side) => Math.ceil(side * scale) + 4);
  const nearest = new Float32Array(columns * rows);
  const column = (x) => (x - x1) * scale + 1;
  const row = (y) => (y - y1) * scale + 1;

  for (let at = 0; at < faces.length; at += 3) {
    const [a, b, c] = [faces[at], faces[at + 1], faces[at + 2]];
    const [ax, bx, cx] = [column(points[a]), column(points[b]), column(points[c])];
    const [ay, by, cy] = [row(points[a + 1]), row(points[b + 1]), row(points[c + 1])];
    const area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay);
    const [left, right, bottom] = [Math.ceil(Math.min(ax, bx, cx)), Math.max(ax, bx, cx), Math.max(ay, by, cy)];
    for (let y = Math.ceil(Math.min(ay, by, cy)); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const weightB = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area;
        const weightC = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area;
        if (!(weightB >= 0 && weightC >= 0 && weightB + weightC <= 1)) continue;
        const nearness = (1 - weightB - weightC) * points[a + 2] + weightB * points[b + 2] + weightC * points[c + 2];
        if (nearness > nearest[y * columns + x]) nearest[y * columns + x] = nearness;
      }
    }
  }

  return (x, y, nearness) => {
    // The farthest of the four samples round it, or a slanted surface would hide its own edges.
    const at = Math.floor(row(y)) * columns + Math.floor(column(x));
    const surface = Math.min(nearest[at], nearest[at + 1], nearest[at + columns], nearest[at + columns + 1]);
    return nearness >= surface - TOLERANCE * (most - least);
  };
}
