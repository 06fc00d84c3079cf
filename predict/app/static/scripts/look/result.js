// One photo's answers: the drawing, the table, and the object that is picked. Picking needs no call.

import { area, grown, wholeOf } from "../boxes.js";
import { byId, element, figures } from "../dom.js";
import { Stage } from "../draw/stage.js";
import { showFromAbove } from "./above.js";
import { showDetail } from "./detail.js";
import { offerExports } from "./exports.js";

// An object that fills this share of its photo gets a margin, for the 3D box and its arrow.
const TIGHT = 0.7;
const CROP_ZOOM = 1.35;
const degrees = (angle) => (angle === null ? "–" : `${angle.toFixed(1)}°`);
const distance = (row) => (!row.distance ? "–" : row.size ? `${row.distance.toFixed(1)} m` : figures(row.distance));
const isObject = (row) => row.status !== "no-object";

export class Result {
  #stage = new Stage(byId("drawing"));
  #table = byId("vehicles").tBodies[0];
  #answer = null;
  #sides;

  constructor(sides) {
    this.#sides = sides;
    byId("drawing").onclick = byId("above").onclick = ({ target }) => {
      const mark = target.closest("[data-number]");
      if (mark) this.#pick(Number(mark.dataset.number));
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
    const columns = this.#columns(rows);
    const headings = columns.map(({ title, className = "" }) => element("th", { className }, title));
    byId("vehicles").tHead.rows[0].replaceChildren(element("th", {}, "Object"), ...headings);
    this.#table.replaceChildren(...rows.map((row, number) => this.#line(row, number, columns)));
    offerExports(rows, this.#stage);
    const prominence = rows.map((row) => (isObject(row) ? area(row) * row.confidence : 0));
    this.#pick(nothingFound ? null : prominence.indexOf(Math.max(...prominence)));
  }

  /** An exact object has no sides by name. */
  #columns(rows) {
    const placed = rows.some((row) => row.distance);
    return [
      this.#sides && { title: "Seen from", cell: (row) => this.#side(row), className: "words" },
      placed && { title: "Distance", cell: distance },
      { title: "Azimuth", cell: (row) => degrees(row.azimuth) },
      { title: "Elevation", cell: (row) => degrees(row.elevation), className: placed && this.#sides ? "optional" : "" },
      { title: "Tilt", cell: (row) => degrees(row.tilt), className: "optional" },
      { title: "Confidence", cell: (row) => `${Math.round(100 * row.confidence)}%` },
    ].filter(Boolean);
  }

  #line(row, number, columns) {
    const name = this.#answer.detected ? `${row.category} ${number + 1}` : "whole photo";
    const cells = columns.map(({ cell, className = "" }, at) =>
      element("td", { className }, isObject(row) ? cell(row) : at ? "–" : "no object"),
    );
    const line = element("tr", { tabIndex: 0 }, element("td", {}, name), ...cells);
    line.onclick = line.onfocus = () => this.#pick(number);
    return line;
  }

  #side(row) {
    return this.#sides[Math.round((row.azimuth / 360) * this.#sides.length) % this.#sides.length];
  }

  /** With null, the photo is shown bare. */
  #pick(picked) {
    const { photo, rows, meshes, detected } = this.#answer;
    const shown = picked === null ? [] : rows;
    const tight = shown.some((row) => area(row) > TIGHT * area(wholeOf(photo)));
    for (const line of this.#table.rows) line.ariaCurrent = line.sectionRowIndex === picked;
    this.#stage.show({
      photo,
      region: grown(wholeOf(photo), tight ? CROP_ZOOM : 1),
      models: shown.flatMap((row, number) => (row.drawing ? [{ mesh: meshes[number], box: row, ...row.drawing }] : [])),
      boxes: shown.map((row, number) => {
        const [full, short, name] = wordings(row, detected ? `${number + 1}` : "");
        const look = number === picked ? { className: "picked", tag: [full, short] } : { tag: [full, short, name] };
        return { box: row, number, ...look };
      }),
    });
    byId("detail").hidden = picked === null || !isObject(rows[picked]);
    if (byId("detail").hidden) return;
    const side = this.#sides ? `, from the ${this.#side(rows[picked])}` : "";
    showDetail(rows[picked], this.#table.rows[picked].cells[0].textContent + side, !this.#sides);
    showFromAbove(rows, picked);
  }
}

/** For an object's tag, from the fullest to the shortest. */
function wordings(row, name) {
  const azimuth = `${Math.round(row.azimuth) % 360}°${row.status === "uncertain" ? "?" : ""}`;
  const more = row.size && row.distance ? `· ${Math.round(row.distance)} m` : `el ${Math.round(row.elevation)}°`;
  const answers = isObject(row) ? [`az ${azimuth} ${more}`, azimuth] : ["no object", "none"];
  return [...answers.map((answer) => (name ? `${name} · ${answer}` : answer)), name];
}
