// The order of work, as a list of stops. A stop is a whole photo, or with `only` one object of it.

import { itemsOf } from "./sheet.js";

const AT_ONCE = 2;

export const inFolderOrder = (folder) => folder.photos.map((photo) => ({ photo }));

/** The objects that are still to be labelled. `report` hears how many photos are done, and `signal` ends the search. */
export async function leastConfidentFirst(folder, report, signal) {
  const waiting = folder.photos.values();
  const stops = [];
  let done = 0;

  async function search() {
    for (const photo of waiting) {
      for (const item of itemsOf(await folder.objects(photo))) {
        if (item.isGuessed || item.saved.confirmed === false || item.saved.problem) {
          stops.push({ photo, only: { row: item.row, box: item.box }, confidence: item.guess?.confidence ?? 0 });
        }
      }
      report(++done);
      if (signal.aborted) return;
    }
  }

  await Promise.all(Array.from({ length: AT_ONCE }, search));
  return stops.sort((a, b) => a.confidence - b.confidence);
}
