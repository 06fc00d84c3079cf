// The first tab: a photo comes in by a drop, a paste or the button, and takes the place of the last.

import { call } from "../api.js";
import { byId, say } from "../dom.js";
import { loadMesh } from "../draw/mesh.js";
import { Result } from "./result.js";

// Among so many of the nearest renders there are usually several CAD models.
const NEIGHBOURS = 400;
const PATIENCE = 5000; // milliseconds

export function startLooking(settings, showTab) {
  const result = new Result(settings.sides);
  const notice = byId("look-notice");
  let file = null;
  let latest = new AbortController();

  async function look(chosen) {
    if (!chosen) return;
    file = chosen;
    latest.abort();
    const { signal } = (latest = new AbortController());
    showTab();
    result.clear();
    byId("welcome").hidden = true;
    byId("photo-name").textContent = file.name;
    say(notice, "Looking…");
    const excuse = setTimeout(() => say(notice, "Looking… The detector's first use can take minutes."), PATIENCE);
    try {
      const answer = await ask(file, signal);
      if (signal.aborted) return;
      result.show(answer);
      const warning = "No vehicle was found. If this is a tight crop of one, pick the whole photo below.";
      say(notice, answer.nothingFound ? warning : "", "warning");
    } catch (error) {
      if (signal.aborted) return;
      say(notice, error.message, "error");
      byId("welcome").hidden = false;
    } finally {
      clearTimeout(excuse);
    }
  }

  async function ask(image, signal) {
    if (image.size > settings.largestUpload) {
      throw new Error(`${image.name}: larger than the limit of ${settings.largestUpload / 2 ** 20} MB`);
    }
    const predict = (detect) =>
      call("predict", { form: { image, detect, distribution: true, top: NEIGHBOURS }, signal });
    const preview = call("preview", { form: { image }, signal });
    const [found, photo] = await Promise.all([predict(byId("look-detect").checked), preview]);
    const nothingFound = found[0].azimuth === null;
    const rows = nothingFound ? await predict(false) : found;
    return { photo, rows, nothingFound, meshes: await Promise.all(rows.map((row) => loadMesh(row.cad))) };
  }

  byId("choose").onclick = byId("welcome").onclick = () => byId("photo").click();
  byId("photo").onchange = ({ target }) => {
    look(target.files[0]);
    target.value = ""; // so that the same file can be chosen again
  };
  byId("look-detect").onchange = () => look(file);
  addEventListener("paste", (event) => look(event.clipboardData.files[0]));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    // Otherwise the browser would leave the page for what was dropped. Only text may go into a field.
    if (event.dataTransfer.files.length || !event.target.matches("input")) event.preventDefault();
    document.body.classList.remove("dropping");
    look(event.dataTransfer.files[0]);
  });
}
