// Where the labelling stands, and its steps. The caller runs one at a time.

import { Sheet, UnreadablePhoto } from "./sheet.js";

const STALE = 409;

export class Session {
  at = 0; // among the stops
  sheet = null; // null at the end
  item = null; // null on a photo without objects
  summary = null;
  passedOver = new Set();
  #history = [];
  #dismissed = new Map(); // boxes, by photo

  constructor(folder, stops, fallbackCad) {
    Object.assign(this, { folder, stops, fallbackCad });
  }

  get canUndo() {
    return this.#history.length > 0 || Boolean(this.item?.isEdited);
  }

  /** After what was saved last, which is in the stop numbered `last`. */
  async resume(last) {
    this.summary = await this.folder.summary();
    await this.#goTo(last ?? 0, 1);
    if (last !== this.at) return;
    const waiting = this.sheet.items.find((item) => (item.saved?.confirmed ?? null) === null);
    if (waiting) this.item = waiting;
    else await this.#goTo(last + 1, 1);
  }

  async step(direction) {
    const within = this.sheet && !this.stops[this.at].only;
    const next = within && this.sheet.items[this.sheet.items.indexOf(this.item) + direction];
    if (next) this.item = next;
    else await this.#goTo(this.at + direction, direction);
  }

  async confirm() {
    if (this.item) await this.#save(this.item, { ...this.item.changes, confirmed: true });
    await this.step(1);
  }

  /** The model's guess is saved as one, unless there is a row already. */
  async skip() {
    const { item } = this;
    try {
      if (item && !item.saved) await this.#save(item, { ...item.start, confirmed: false });
    } catch (error) {
      // Another tab has been here meanwhile, and its rows are worth more than a guess.
      if (error.status !== STALE) throw error;
    }
    await this.step(1);
  }

  async add(box) {
    const item = await this.sheet.guess(box);
    await this.#save(item, { ...item.values, confirmed: false });
    this.item = item;
  }

  async remove() {
    const { sheet, item } = this;
    const number = sheet.items.indexOf(item);
    await this.#recorded(item, () => sheet.remove(item), true);
    this.#dismissed.set(sheet.name, [...(this.#dismissed.get(sheet.name) ?? []), item.box]);
    this.item = sheet.items[number] ?? sheet.items.at(-1) ?? null;
  }

  /** What has not been saved yet, and then each save or deletion in turn. */
  async undo() {
    if (this.item?.isEdited) return this.item.reset();
    if (!this.#history.length) return;
    const { at, change, object, dismissal } = this.#history.at(-1);
    try {
      if (change) await this.folder.change(change);
    } catch (error) {
      if (error.status === STALE) this.#history.pop();
      throw new Error(`Not undone. ${error.message}`);
    }
    this.#history.pop();
    if (dismissal) this.#dismissed.get(this.stops[at].photo).pop();
    await this.#show(at, object);
  }

  #save(item, values) {
    // Training a model of several classes needs each row's.
    const category = !item.saved && this.folder.hasCategories ? { category: item.guess.category ?? "" } : {};
    return this.#recorded(item, () => this.sheet.save(item, { ...values, ...category }));
  }

  async #recorded(item, act, dismissal = false) {
    const object = { row: item.row, box: item.box };
    const mending = item.saved?.problem;
    try {
      this.#history.push({ at: this.at, change: await act(), object, dismissal });
    } catch (error) {
      error.message = `${error.status ? "Not saved." : "It may not be saved."} ${error.message}`;
      if (error.status === STALE) {
        await this.#refresh(item, object);
        error.message += ", and are now shown as they stand.";
      }
      throw error;
    }
    if (mending) this.summary = await this.folder.summary();
  }

  /** If only the photo's other objects were changed, the work on this one is kept. */
  async #refresh(item, object) {
    await this.#show(this.at, object);
    if (JSON.stringify(this.item?.start) === JSON.stringify(item.start)) this.item.values = item.values;
  }

  async #goTo(first, direction) {
    for (let at = first; at >= 0 && at < this.stops.length; at += direction) {
      try {
        await this.#show(at, this.stops[at].only);
      } catch (error) {
        if (!(error instanceof UnreadablePhoto)) throw error;
        this.passedOver.add(error.message);
        continue;
      }
      if (direction < 0 && !this.stops[at].only) this.item = this.sheet.items.at(-1) ?? null;
      // The next photo is made ready meanwhile. If that fails, it fails again when its turn comes.
      if (this.stops[at + direction]) this.#load(at + direction).catch(() => {});
      return;
    }
    if (direction < 0) return;
    this.summary = await this.folder.summary();
    Object.assign(this, { at: this.stops.length, sheet: null, item: null });
  }

  async #show(at, object) {
    const sheet = await this.#load(at);
    Object.assign(this, { at, sheet, item: object ? sheet.find(object) : (sheet.items[0] ?? null) });
  }

  #load(at) {
    const { photo } = this.stops[at];
    return Sheet.load(this.folder, photo, this.#dismissed.get(photo), this.fallbackCad);
  }
}
