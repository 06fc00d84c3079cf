// The first tab: a photo comes in by a drop, a paste or the button, and takes the place of the last.
// A camera's file comes in the same ways, and stays for the next photos.

import { call } from "../api.js";
import { byId, say } from "../dom.js";
import { loadMesh } from "../draw/mesh.js";
import { Result } from "./result.js";

// Among so many of the nearest renders there are usually several CAD models.
const NEIGHBOURS = 400;
const CAMERA_FILE = /\.(json|ya?ml|xml)$/i;
const PATIENCE = 5000; // milliseconds

export function startLooking(settings, showTab) {
  const result = new Result(settings.sides);
  const notice = byId("look-notice");
  let file = null;
  let camera = null;
  let latest = new AbortController();

  /** Any mix of a photo and a camera. */
  function take(files) {
    const [cameras, photos] = [true, false].map((kind) => files.filter(({ name }) => CAMERA_FILE.test(name) === kind));
    if (cameras.length) setCamera(cameras[0]);
    if (files.length) look(photos[0] ?? file);
  }

  function setCamera(chosen) {
    camera = chosen;
    byId("choose-camera").hidden = Boolean(camera);
    byId("remove-camera").hidden = !camera;
    byId("remove-camera").textContent = camera && `Camera: ${camera.name} ✕`;
  }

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
      const warning = `No ${settings.noun} was found. If this is a tight crop of one, pick the whole photo below.`;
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
    const options = { distribution: true, drawing: true, top: NEIGHBOURS, ...(camera && { camera }) };
    const predict = (detect) => call("predict", { form: { image, detect, ...options }, signal });
    const preview = call("preview", { form: { image }, signal });
    const detect = byId("look-detect").checked;
    const [found, photo] = await Promise.all([predict(detect), preview]);
    const nothingFound = found[0].azimuth === null;
    const rows = nothingFound ? await predict(false) : found;
    const meshes = await Promise.all(rows.map((row) => loadMesh(row.cad)));
    return { photo, rows, meshes, nothingFound, detected: detect && !nothingFound };
  }

  byId("choose").onclick = byId("welcome").onclick = () => byId("photo").click();
  byId("choose-camera").onclick = () => byId("camera").click();
  byId("photo").onchange = byId("camera").onchange = ({ target }) => {
    if (target.id === "camera") setCamera(target.files[0]);
    look(target.id === "camera" ? file : target.files[0]);
    target.value = ""; // so that the same file can be chosen again
  };
  byId("remove-camera").onclick = () => {
    setCamera(null);
    look(file);
  };
  byId("look-detect").onchange = () => look(file);
  addEventListener("paste", (event) => take([...event.clipboardData.files]));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    // Otherwise the browser would leave the page for what was dropped. Only text may go into a field.
    if (event.dataTransfer.files.length || !event.target.matches("input")) event.preventDefault();
    document.body.classList.remove("dropping");
    take([...event.dataTransfer.files]);
  });
}
