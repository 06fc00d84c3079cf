// Boxes are {x1, y1, x2, y2}, in pixels of the upright photo.

export const EDGES = ["x1", "y1", "x2", "y2"];
// Boxes that overlap by more than this are one object.
export const SAME_OBJECT = 0.4;

export const width = (box) => box.x2 - box.x1;
export const height = (box) => box.y2 - box.y1;
export const area = (box) => Math.max(width(box), 0) * Math.max(height(box), 0);
export const wholeOf = (photo) => ({ x1: 0, y1: 0, x2: photo.width, y2: photo.height });

/** The box among some values, or null if they hold none. */
export function boxIn({ x1, y1, x2, y2 }) {
  const box = { x1, y1, x2, y2 };
  return EDGES.every((edge) => Number.isFinite(box[edge])) && area(box) > 0 ? box : null;
}

export function grown(box, factor) {
  const [dx, dy] = [width(box), height(box)].map((side) => (side * (factor - 1)) / 2);
  return { x1: box.x1 - dx, y1: box.y1 - dy, x2: box.x2 + dx, y2: box.y2 + dy };
}

/** With its corners in order, at whole pixels. */
export function tidied({ x1, y1, x2, y2 }) {
  [x1, y1, x2, y2] = [x1, y1, x2, y2].map(Math.round);
  return { x1: Math.min(x1, x2), y1: Math.min(y1, y2), x2: Math.max(x1, x2), y2: Math.max(y1, y2) };
}

/** Intersection over union. */
export function overlap(a, b) {
  if (!a || !b) return 0;
  const [x1, y1] = [Math.max(a.x1, b.x1), Math.max(a.y1, b.y1)];
  const shared = area({ x1, y1, x2: Math.min(a.x2, b.x2), y2: Math.min(a.y2, b.y2) });
  return shared / (area(a) + area(b) - shared);
}
