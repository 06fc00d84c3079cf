// One photo with its objects, and the changes to their rows. Each change gives the one that undoes it.

import { boxIn, overlap, SAME_OBJECT } from "../boxes.js";
import { loadMesh } from "../draw/mesh.js";
import { Item } from "./item.js";

export class UnreadablePhoto extends Error {}

export class Sheet {
  /** `dismissed` are the boxes of guesses that are not to be offered again. */
  static async load(folder, name, dismissed, fallbackCad) {
    const preview = folder.preview(name).catch((error) => {
      throw error.status === 422 ? new UnreadablePhoto(error.message) : error;
    });
    const [photo, objects] = await Promise.allSettled([preview, folder.objects(name)]);
    for (const { reason } of [photo, objects]) if (reason) throw reason;
    const items = itemsOf(objects.value, dismissed);
    await Promise.all(items.map(async (item) => (item.mesh = await loadMesh(item.guess?.cad ?? fallbackCad))));
    return Object.assign(new Sheet(), { folder, name, photo: photo.value, rows: objects.value.rows, items });
  }

  /** The item that is most likely the one that had this row or this box. */
  find({ row, box }) {
    const likeness = this.items.map((item) => overlap(item.box, box) + (item.saved && item.row === row ? 0.5 : 0));
    return this.items[likeness.indexOf(Math.max(...likeness))] ?? null;
  }

  /** A new object, with the model's guess for its box. It is not among the items until it is saved. */
  async guess(box) {
    const item = new Item(null, null, await this.folder.guess(this.name, box));
    item.mesh = await loadMesh(item.guess.cad);
    return item;
  }

  async save(item, values) {
    const { saved } = item;
    const row = item.row ?? this.rows.length;
    await this.#change({ action: saved ? "replace" : "insert", row, values });
    if (!this.items.includes(item)) this.items.push(item);
    item.row = row;
    this.#sync();
    item.reset();
    return this.#versioned(saved ? { action: "replace", row, text: saved.text } : { action: "remove", row });
  }

  /** A guess that has no row needs no change, and gives none. */
  async remove(item) {
    const { row, saved } = item;
    if (saved) await this.#change({ action: "remove", row });
    this.items = this.items.filter((other) => other !== item);
    if (!saved) return null;
    for (const other of this.items) if (other.row > row) other.row--;
    this.#sync();
    return this.#versioned({ action: "insert", row, text: saved.text, at: saved.at });
  }

  async #change(change) {
    ({ rows: this.rows } = await this.folder.change(this.#versioned(change)));
  }

  #versioned(change) {
    return { ...change, photo: this.name, version: this.rows.map((row) => row.text) };
  }

  #sync() {
    for (const item of this.items) if (item.row !== null) item.saved = this.rows[item.row];
  }
}

export function itemsOf({ rows, found }, dismissed = []) {
  const offered = found.filter((guess) => !dismissed.some((box) => overlap(box, boxIn(guess)) > SAME_OBJECT));
  return [
    ...rows.map((saved, row) => new Item(row, saved, saved.guess)),
    ...offered.map((guess) => new Item(null, null, guess)),
  ];
}
