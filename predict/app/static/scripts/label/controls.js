// The keys, buttons and fields. `edit` changes the object on screen, and `act` runs a step.

import { wholeOf } from "../boxes.js";
import { byId, copy } from "../dom.js";
import { fields } from "./view.js";

const TURNS = {
  arrowleft: ["azimuth", -1],
  arrowright: ["azimuth", 1],
  arrowdown: ["elevation", -1],
  arrowup: ["elevation", 1],
  e: ["tilt", -1],
  q: ["tilt", 1],
};
const KEYS = {
  enter: "confirm",
  n: "skip",
  p: "back",
  z: "undo",
  f: "flip",
  o: "occlude",
  w: "take-whole",
  x: "remove",
  delete: "remove",
};

export function listenToControls({ edit, act }) {
  const onPhoto = (step) => () => act((session) => session.sheet && step(session));
  const commands = {
    confirm: onPhoto((session) => session.confirm()),
    skip: onPhoto((session) => session.skip()),
    remove: onPhoto((session) => session.item && session.remove()),
    "take-whole": onPhoto((session) => !session.item && session.add(wholeOf(session.sheet.photo))),
    back: () => act((session) => session.step(-1)),
    undo: () => act((session) => session.undo()),
    flip: () => edit((item) => item.turn("azimuth", 180)),
    occlude: () => edit((item) => item.set({ occluded: !item.values.occluded })),
  };

  for (const button of document.querySelectorAll("#work button, #end-back, #end-undo")) {
    button.onclick = commands[button.id.replace("end-", "")];
    // A click leaves the focus on the picture, so that Enter goes on confirming.
    button.onmousedown = (event) => {
      event.preventDefault();
      byId("close-up").focus({ preventScroll: true });
    };
  }
  byId("occluded").onchange = commands.occlude;
  byId("copy-commands").onclick = ({ target }) => copy(target, byId("commands").textContent);

  for (const input of fields) {
    input.oninput = () => {
      input.dataset.typing = "yes"; // so that a number that is half typed is not rewritten
      edit((item) => item.set({ [input.dataset.field]: input.value === "" ? null : input.valueAsNumber }));
    };
    input.onblur = () => {
      delete input.dataset.typing;
      edit(() => {});
    };
  }

  addEventListener("keydown", (event) => {
    const { target } = event;
    const key = event.key?.toLowerCase();
    if (byId("label").hidden || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
    if (target.matches("[type=number]") && ["enter", "escape"].includes(key)) return byId("close-up").focus();
    if (target.matches("select, [type=text], [type=number]")) return;
    if (key === "enter" && target.matches("button, a, summary, #opening *")) return;
    if (!(key in TURNS || key in KEYS)) return;
    event.preventDefault();
    if (key in TURNS) edit((item) => item.turn(TURNS[key][0], TURNS[key][1] * (event.shiftKey ? 10 : 1)));
    // A key that is held down must not confirm or delete what nobody has looked at.
    else if (!event.repeat || ["n", "p"].includes(key)) commands[KEYS[key]]();
  });
}
