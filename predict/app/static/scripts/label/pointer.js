// The mouse and the finger: turning the model, and drawing, picking, moving and resizing boxes.

import { boxIn, height, tidied, width } from "../boxes.js";
import { closeUp, whole } from "./view.js";

const DEGREES_A_PIXEL = 0.3;
const SHORTEST_DRAG = 4; // pixels; less is a click

export function listenToPointer(tab) {
  follow(tab, closeUp, (event, { item }) =>
    event.target.dataset.edges ? resizing(tab, event, item) : turning(tab, item),
  );
  follow(tab, whole, (event, session) => {
    if (event.target.dataset.edges) return resizing(tab, event, session.item);
    const under = session.sheet.items[event.target.closest(".box")?.dataset.number];
    const pick = () => under && tab.act(() => (session.item = under));
    const { photo } = session.sheet;
    // A box as large as the photo has nowhere to go, and would leave nowhere to draw another.
    const movable =
      under && under === session.item && (width(under.box) < photo.width || height(under.box) < photo.height);
    return movable ? moving(tab, under) : { ...drawing(tab, session), click: pick };
  });
}

/** `begin` gives a gesture: `move` and `end` hear of a drag, and `click` of a press that was none. */
function follow(tab, stage, begin) {
  const { container } = stage;
  container.onpointerdown = (down) => {
    const session = tab.idleSession();
    if (!session || down.button !== 0) return;
    const gesture = begin(down, session);
    const { item, sheet } = session;
    const start = stage.pointAt(down);
    let dragged = false;
    // A key may have gone on to another object since the press.
    const isCurrent = () => tab.idleSession()?.item === item && session.sheet === sheet;
    container.setPointerCapture(down.pointerId);
    container.onpointermove = (event) => {
      const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
      dragged ||= Math.hypot(dx, dy) >= SHORTEST_DRAG;
      if (dragged && isCurrent()) gesture.move({ start, point: stage.pointAt(event), dx, dy });
    };
    container.onlostpointercapture = () => {
      container.onpointermove = null;
      if (isCurrent()) (dragged ? gesture.end : gesture.click)?.();
      tab.edit(() => {});
    };
  };
}

/** The near side of the model follows the pointer. */
function turning(tab, item) {
  const [azimuth, elevation] = [item?.angle("azimuth"), item?.angle("elevation")];
  function move({ dx, dy }) {
    const [across, down] = [dx, dy].map((pixels) => Math.round(pixels * DEGREES_A_PIXEL));
    // A level drag leaves a blank elevation blank.
    const tipped = down !== 0 || item?.values.elevation !== null;
    tab.edit(() => item.set({ azimuth: azimuth - across, ...(tipped && { elevation: elevation + down }) }), {});
  }
  return { move };
}

function resizing(tab, event, item) {
  const [across, down] = event.target.dataset.edges.split(" ");
  const { box } = item;
  function move({ start, point }) {
    const resized = tidied({
      ...box,
      [across]: box[across] + point.x - start.x,
      [down]: box[down] + point.y - start.y,
    });
    if (boxIn(resized)) tab.edit(() => item.set(resized), {});
  }
  return { move };
}

function moving(tab, item) {
  const { x1, y1, x2, y2 } = item.box;
  function move({ start, point }) {
    const [dx, dy] = [point.x - start.x, point.y - start.y].map(Math.round);
    tab.edit(() => item.set({ x1: x1 + dx, y1: y1 + dy, x2: x2 + dx, y2: y2 + dy }), {});
  }
  return { move };
}

/** A new object, unless the one in hand lacks a box. */
function drawing(tab, { item, sheet: { photo } }) {
  const inside = ({ x, y }) => [Math.min(Math.max(x, 0), photo.width), Math.min(Math.max(y, 0), photo.height)];
  let box = null;
  function move({ start, point }) {
    const [[x1, y1], [x2, y2]] = [inside(start), inside(point)];
    box = boxIn(tidied({ x1, y1, x2, y2 }));
    tab.edit(() => {}, { box });
  }
  function end() {
    if (!box) return;
    if (item && !item.box) tab.edit(() => item.set(box));
    else tab.act((session) => session.add(box));
  }
  return { move, end };
}
