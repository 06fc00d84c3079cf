// The second tab, the thesis's annotation tool: turn the overlaid model until it fits.

import { byId, say } from "../dom.js";
import { listenToControls } from "./controls.js";
import { Folder } from "./folder.js";
import { inFolderOrder, leastConfidentFirst } from "./order.js";
import { listenToPointer } from "./pointer.js";
import { Session } from "./session.js";
import { render, showScreen } from "./view.js";

export function startLabelling(settings) {
  let session = null;
  let busy = false;

  /** While a step is under way, input is dropped and not queued: it would act on an object that nobody has seen. */
  async function exclusively(work) {
    if (busy) return;
    byId("label").ariaBusy = busy = true;
    say(byId("label-notice"));
    try {
      await work();
    } catch (error) {
      say(byId("label-notice"), error.message, "error");
    }
    render(session);
    byId("label").ariaBusy = busy = false;
  }

  const tab = {
    idleSession: () => (busy ? null : session),
    act: (step) => session && exclusively(() => step(session)),
    edit(change, drag) {
      if (busy || !session) return;
      if (session.item) change(session.item);
      render(session, drag);
    },
  };

  async function open() {
    render((session = null));
    const folder = await Folder.open(byId("folder").value, byId("label-detect").checked);
    const ranked = byId("order").value === "confidence";
    const opened = new Session(folder, ranked ? await rank(folder) : inFolderOrder(folder), settings.cad);
    await opened.resume(ranked ? null : folder.last);
    render((session = opened));
    sessionStorage.opened = JSON.stringify({ path: folder.path, detect: folder.detect });
    document.activeElement.blur(); // so that the keys act at once
  }

  function rank(folder) {
    const search = new AbortController();
    function report(done) {
      Object.assign(byId("ranking").querySelector("progress"), { max: folder.photos.length, value: done });
      byId("ranking").querySelector("p").textContent = `${done} of ${folder.photos.length} photos`;
    }
    byId("enough").onclick = () => search.abort();
    report(0);
    showScreen("ranking");
    return leastConfidentFirst(folder, report, search.signal);
  }

  listenToControls(tab);
  listenToPointer(tab);
  byId("opening").onsubmit = (event) => {
    event.preventDefault();
    exclusively(open);
  };
  addEventListener("beforeunload", (event) => {
    if (session?.item?.isEdited) event.preventDefault();
  });

  // A reload goes back to the folder that was open.
  const { path, detect } = JSON.parse(sessionStorage.opened ?? "null") ?? { path: settings.folder, detect: true };
  byId("folder").value = path ?? "";
  byId("label-detect").checked = detect;
  if (path) exclusively(open);
}
