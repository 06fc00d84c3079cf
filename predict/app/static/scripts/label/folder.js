// An opened folder on the server. Every call is safe to repeat, so it outlasts a lost answer or a restart.

import { call, remembering } from "../api.js";

const RETRY_AFTER = [200, 600, 1500]; // milliseconds
const LONGEST_SAVE = 15_000;
const NOT_OPEN = 410;

export class Folder {
  static async open(path, detect) {
    return Object.assign(new Folder(), await call("folders", { json: { path } }), { detect });
  }

  preview = remembering(4, (photo) => this.#call("preview", { query: { photo } }));
  objects = (photo) => this.#call("objects", { query: { photo, detect: this.detect } });
  guess = (photo, { x1, y1, x2, y2 }) => this.#call("guess", { json: { photo, box: [x1, y1, x2, y2] } });
  change = (json) => this.#call("changes", { json }, LONGEST_SAVE);
  summary = () => this.#call("summary");

  async #call(name, options, timeout) {
    for (let attempt = 0; ; attempt++) {
      try {
        return await call(`folders/${this.key}/${name}`, {
          ...options,
          signal: timeout && AbortSignal.timeout(timeout),
        });
      } catch (error) {
        if (attempt === RETRY_AFTER.length || ![0, NOT_OPEN].includes(error.status)) throw error;
        if (error.status === NOT_OPEN) await call("folders", { json: { path: this.path } });
        else await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER[attempt]));
      }
    }
  }
}
