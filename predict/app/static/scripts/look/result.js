// One photo's answers: the drawing, the table, and the object that is picked. Picking needs no call.

import { area, grown, wholeOf } from "../boxes.js";
import { byId, element } from "../dom.js";
import { Stage } from "../draw/stage.js";
import { showDetail } from "./detail.js";
import { offerExports } from "./exports.js";

// An object that fills this share of its photo gets a margin, for the 3D box and its arrow.
const TIGHT = 0.7;
const CROP_ZOOM = 1.35;
const degrees = (angle) => (angle === null ? "–" : `${angle.toFixed(1)}°`);
const isObject = (row) => row.status !== "no-object";

export class Result {
  #stage = new Stage(byId("drawing"));
  #table = byId("vehicles").tBodies[0];
  #answer = null;
  #sides;

  constructor(sides) {
    this.#sides = sides;
    byId("drawing").onclick = ({ target }) => {
      const box = target.closest(".box");
      if (box) this.#pick(Number(box.dataset.number));
    };
  }

  clear() {
    byId("result").hidden = true;
    this.#table.replaceChildren();
  }

  show(answer) {
    const { photo, rows, nothingFound } = (this.#answer = answer);
    byId("drawing").style.aspectRatio = photo.width / photo.height;
    byId("result").hidden = false;
    this.#table.replaceChildren(...rows.map((row, number) => this.#line(row, number)));
    offerExports(rows, this.#stage);
    const prominence = rows.map((row) => (isObject(row) ? area(row) * row.confidence : 0));
    this.#pick(nothingFound ? null : prominence.indexOf(Math.max(...prominence)));
  }

  #line(row, number) {
    const name = "score" in row ? `${row.category} ${number + 1}` : "whole photo";
    const cells = isObject(row)
      ? [
          this.#side(row),
          ...[row.azimuth, row.elevation, row.tilt].map(degrees),
          `${Math.round(100 * row.confidence)}%`,
        ]
      : ["no object", "–", "–", "–", "–"];
    const line = element("tr", { tabIndex: 0 }, ...[name, ...cells].map((text) => element("td", {}, text)));
    line.cells[4].className = "optional";
    line.onclick = line.onfocus = () => this.#pick(number);
    return line;
  }

  #side(row) {
    return this.#sides[Math.round((row.azimuth / 360) * this.#sides.length) % this.#sides.length];
  }

  /** With null, the photo is shown bare. */
  #pick(picked) {
    const { photo, rows, meshes } = this.#answer;
    const shown = picked === null ? [] : rows;
    const detected = "score" in rows[0];
    const tight = shown.some((row) => area(row) > TIGHT * area(wholeOf(photo)));
    for (const line of this.#table.rows) line.ariaCurrent = line.sectionRowIndex === picked;
    this.#stage.show({
      photo,
      region: grown(wholeOf(photo), tight ? CROP_ZOOM : 1),
      models: shown.flatMap((row, number) => (isObject(row) ? [{ mesh: meshes[number], angles: row, box: row }] : [])),
      boxes: shown.map((row, number) => {
        const [full, short, name] = wordings(row, detected ? `${number + 1}` : "");
        const look = number === picked ? { className: "picked", tag: [full, short] } : { tag: [full, short, name] };
        return { box: row, number, ...look };
      }),
    });
    byId("detail").hidden = picked === null || !isObject(rows[picked]);
    if (byId("detail").hidden) return;
    showDetail(rows[picked], `${this.#table.rows[picked].cells[0].textContent}, from the ${this.#side(rows[picked])}`);
  }
}

/** For an object's tag, from the fullest to the shortest. */
function wordings(row, name) {
  const azimuth = `${Math.round(row.azimuth) % 360}°${row.status === "uncertain" ? "?" : ""}`;
  const answers = isObject(row) ? [`az ${azimuth} el ${Math.round(row.elevation)}°`, azimuth] : ["no object", "none"];
  return [...answers.map((answer) => (name ? `${name} · ${answer}` : answer)), name];
}
