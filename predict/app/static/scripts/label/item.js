// One object to label: its row if it has one, the model's guess, and the values on screen.

import { boxIn, EDGES } from "../boxes.js";

const ANGLES = ["azimuth", "elevation", "tilt"];

export class Item {
  /** `row` is its number among its photo's rows, and `saved` that row. Both are null for a guess that has none. */
  constructor(row, saved, guess) {
    Object.assign(this, { row, saved, guess, mesh: null });
    this.reset();
  }

  /** A row's blanks stay blank. Only one with no azimuth at all starts from the guess, and says so. */
  get isGuessed() {
    return !this.saved || (this.saved.values.azimuth === null && !this.saved.problem && Boolean(this.guess));
  }

  get start() {
    const values = { ...(this.saved?.values ?? { ...boxIn(this.guess), occluded: false }) };
    for (const name of this.isGuessed ? ANGLES : []) {
      values[name] ??= this.guess[name] === null ? null : Math.round(this.guess[name]) % 360;
    }
    return values;
  }

  get isEdited() {
    return Object.keys(differences(this.values, this.start)).length > 0;
  }

  /** A row without a box means the whole picture. */
  get box() {
    return boxIn(this.guess && EDGES.every((edge) => this.values[edge] === null) ? this.guess : this.values);
  }

  /** What a save writes: all of a new row, but of an old one only what differs. */
  get changes() {
    return this.saved ? differences(this.values, this.saved.values) : this.values;
  }

  reset() {
    this.values = this.start;
  }

  set(values) {
    for (const [name, value] of Object.entries(values)) {
      this.values[name] = typeof value === "number" ? Number(withinRange(name, value).toFixed(2)) : value;
    }
  }

  /** An angle as the model is drawn. Where it is blank, that is the guess. */
  angle(name) {
    return this.values[name] ?? Math.round(this.guess?.[name] ?? 0);
  }

  turn(name, degrees) {
    this.set({ [name]: this.angle(name) + degrees });
  }
}

function differences(values, from) {
  return Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== from[name]));
}

function withinRange(name, value) {
  if (name === "azimuth") return value - 360 * Math.floor(value / 360);
  if (name === "tilt") return value - 360 * Math.round(value / 360);
  return name === "elevation" ? Math.min(Math.max(value, -90), 90) : value;
}
