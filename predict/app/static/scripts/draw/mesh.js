// A CAD model's small mesh, with what is the same from every viewpoint.

import { call, remembering } from "../api.js";
import { rangeOf } from "./projection.js";

// An edge shows from any side where the surface bends by more than 50 degrees, or its grey changes by this share.
const CREASE = Math.cos((50 * Math.PI) / 180);
const CONTRAST = 0.2;

export const loadMesh = remembering(32, async (cad) => {
  const stored = await call("mesh", { query: { cad } });
  const vertices = Float32Array.from(stored.vertices);
  const faces = welded(vertices, stored.faces);
  const size = [0, 1, 2].map((axis) => 2 * rangeOf(vertices, axis)[1]);
  return { ...stored, vertices, faces, size, edges: edgesOf(vertices, faces, stored.tones) };
});

/** Each corner as the offset of the first vertex at its place, so that seams are not taken for rims. */
function welded(vertices, faces) {
  const firsts = new Map();
  const offsets = Array.from({ length: vertices.length / 3 }, (_, vertex) => {
    const key = vertices.subarray(3 * vertex, 3 * vertex + 3).join();
    if (!firsts.has(key)) firsts.set(key, 3 * vertex);
    return firsts.get(key);
  });
  return Int32Array.from(faces, (vertex) => offsets[vertex]);
}

/** Each edge's ends, the far corners of the faces on its two sides, and whether it is a rim, a crease or a border. */
function edgesOf(vertices, faces, tones) {
  const brightest = tones.reduce((most, tone) => Math.max(most, tone), 1);
  const edges = new Map();
  for (let corner = 0; corner < faces.length; corner++) {
    const first = corner - (corner % 3);
    const [from, to, far] = [0, 1, 2].map((step) => faces[first + ((corner + step) % 3)]);
    const grey = Math.sqrt(tones[first / 3] / brightest);
    const key = Math.min(from, to) * vertices.length + Math.max(from, to);
    const edge = edges.get(key);
    if (edge) {
      edge.otherSide = far;
      edge.marked = Math.abs(grey - edge.grey) > CONTRAST || flatness(vertices, edge) < CREASE;
    } else {
      edges.set(key, { from, to, side: far, otherSide: far, grey, marked: true });
    }
  }
  return [...edges.values()];
}

/** The cosine of the bend at an edge, whichever way its faces wind. */
function flatness(vertices, { from, to, side, otherSide }) {
  const [along, a, b] = [to, side, otherSide].map((end) =>
    [0, 1, 2].map((n) => vertices[end + n] - vertices[from + n]),
  );
  const [one, other] = [cross(along, a), cross(b, along)];
  return (one[0] * other[0] + one[1] * other[1] + one[2] * other[2]) / (Math.hypot(...one) * Math.hypot(...other));
}

const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
