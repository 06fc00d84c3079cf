// Where a turned mesh falls when it fills a box. It is the convention of predict/draw/posed_mesh.py.

import { height, width } from "../boxes.js";

const FARTHEST = 8; // diagonals
const NEAREST = 0.05; // of the depth of the mesh's centre

/**
 * The smaller the object's `share` of the photo, the farther off it is taken to stand.
 * `points` has x, y and 1 / depth for each vertex. `place` takes shares of the 3D box, whose front is at y = 0.
 */
export function project(mesh, { azimuth, elevation, tilt }, box, share) {
  const [[sinA, cosA], [sinE, cosE], [sinT, cosT]] = [azimuth, elevation, tilt].map((degrees) =>
    [Math.sin, Math.cos].map((wave) => wave(((degrees ?? 0) * Math.PI) / 180)),
  );
  const distance = Math.max(mesh.distance, Math.min(0.8 / share, FARTHEST));

  function turned(vertices) {
    const points = new Float32Array(vertices.length);
    for (let at = 0; at < vertices.length; at += 3) {
      const right = cosA * vertices[at] + sinA * vertices[at + 1];
      const forward = sinA * vertices[at] - cosA * vertices[at + 1];
      const up = cosE * vertices[at + 2] - sinE * forward;
      const nearness = 1 / (distance - cosE * forward - sinE * vertices[at + 2]);
      points[at] = (cosT * right - sinT * up) * nearness;
      points[at + 1] = -(sinT * right + cosT * up) * nearness;
      points[at + 2] = nearness;
    }
    return points;
  }

  const points = turned(mesh.vertices);
  const [[left, right], [top, bottom]] = [rangeOf(points, 0), rangeOf(points, 1)];
  const [across, down] = [width(box) / (right - left), height(box) / (bottom - top)];

  function fitted(some) {
    for (let at = 0; at < some.length; at += 3) {
      some[at] = box.x1 + (some[at] - left) * across;
      some[at + 1] = box.y1 + (some[at + 1] - top) * down;
    }
    return some;
  }

  return { points: fitted(points), place: placing(mesh, (vertices) => fitted(turned(vertices))) };
}

/** The same for an answer that comes with its `projection`: a 3 x 4 matrix from the mesh to the canvas. */
export function projectBy(mesh, projection) {
  function projected(vertices) {
    const points = new Float32Array(vertices.length);
    for (let at = 0; at < vertices.length; at += 3) {
      const [x, y, depth] = projection.map(
        (row) => row[0] * vertices[at] + row[1] * vertices[at + 1] + row[2] * vertices[at + 2] + row[3],
      );
      points[at + 2] = 1 / Math.max(depth, NEAREST); // what lies behind the camera goes far off to its side
      points[at] = x * points[at + 2];
      points[at + 1] = y * points[at + 2];
    }
    return points;
  }
  return { points: projected(mesh.vertices), place: placing(mesh, projected) };
}

const placing = (mesh, projected) => (shares) => {
  const [x, y] = projected(shares.map((part, axis) => (part - 0.5) * mesh.size[axis]));
  return [x, y];
};

/** The least and the greatest value along one axis of some triples. */
export function rangeOf(triples, axis) {
  let [low, high] = [Infinity, -Infinity];
  for (let at = axis; at < triples.length; at += 3) {
    low = Math.min(low, triples[at]);
    high = Math.max(high, triples[at]);
  }
  return [low, high];
}
