// The picked object's dial and nearest renders.

import { address } from "../api.js";
import { byId, element, figures } from "../dom.js";

const RADIUS = 96; // of the dial's face in index.html
const CADS_SHOWN = 3;

export function showDetail(row, title, exact) {
  const claim = exact ? `${row.category}, with its rotation within 15°` : "within 30°";
  byId("picked").textContent = title;
  byId("picked-note").textContent = [
    `Azimuth ${row.azimuth.toFixed(1)}°, ${Math.round(100 * row.confidence)}% likely to be ${claim}.`,
    ...row.modes.slice(1).map((mode) => `It may be ${Math.round(mode.azimuth)}° instead.`),
    row.size ? `About ${row.size.map((side) => side.toFixed(1)).join(" × ")} m.` : "",
    row.distance_spread ? `It is ${row.distance.toFixed(1)} ± ${row.distance_spread.toFixed(1)} m away.` : "",
    row.pose && !row.size ? `Its origin is at ${row.pose.t.map(figures).join(", ")}, in its CAD file's units.` : "",
    row.elevation_at_edge ? "The elevation is at the edge of those that the model knows." : "",
  ].join(" ");
  showDial(row);
  byId("renders").replaceChildren(...nearestOfEachCad(row.neighbours).slice(0, CADS_SHOWN).map(figure));
}

function showDial({ distribution, azimuth }) {
  const peak = Math.max(...distribution);
  // By the square root, so that areas are probabilities.
  const lobe = distribution.map((share, degrees) => point(degrees, 0.92 * RADIUS * Math.sqrt(share / peak)));
  byId("dial").querySelector(".lobe").setAttribute("points", lobe.join(" "));
  byId("dial")
    .querySelector(".answer")
    .setAttribute("transform", `translate(${point(azimuth, RADIUS)})`);
}

function point(degrees, radius) {
  const angle = (degrees * Math.PI) / 180;
  return [-Math.sin(angle) * radius, Math.cos(angle) * radius];
}

function nearestOfEachCad(neighbours) {
  return neighbours.filter((match) => match === neighbours.find((other) => other.cad === match.cad));
}

function figure({ cad, azimuth, elevation }) {
  const picture = element("img", { src: address("render", { cad, azimuth, elevation }), alt: "", draggable: false });
  return element("figure", {}, picture, element("figcaption", { className: "quiet" }, cad));
}
