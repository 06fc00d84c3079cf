// The labelling tab as a function of its session.

import { grown, wholeOf } from "../boxes.js";
import { byId, counted, element, say } from "../dom.js";
import { Stage } from "../draw/stage.js";

const SCREENS = ["unopened", "ranking", "work", "end"];
const CLOSE_UP_ZOOM = 1.4;

export const fields = byId("controls").querySelectorAll("[data-field]");
export const closeUp = new Stage(byId("close-up"));
export const whole = new Stage(byId("whole"));
let closeUpRegion = null;

export function showScreen(name) {
  for (const screen of SCREENS) byId(screen).hidden = screen !== name;
}

/** During a `drag` the close-up holds still, and `drag.box` is one that is being drawn. */
export function render(session, drag = null) {
  showScreen(!session ? "unopened" : session.sheet ? "work" : "end");
  showProblems(session);
  if (!session) return;
  byId("undo").disabled = byId("end-undo").disabled = !session.canUndo;
  if (!session.sheet) return showEnd(session);
  showHeading(session);
  showControls(session);
  showStages(session, drag);
}

function showHeading({ stops, at, sheet, item }) {
  const object = item ? `, object ${sheet.items.indexOf(item) + 1} of ${sheet.items.length}` : "";
  const doubt = `${at + 1} of ${stops.length}, confidence ${Math.round(100 * stops[at].confidence)}%`;
  byId("name").textContent = sheet.name;
  byId("place").textContent = stops[at].only ? doubt : `photo ${at + 1} of ${stops.length}${object}`;
  Object.assign(byId("progress"), { max: stops.length, value: at });
  say(byId("state"), ...stateOf(item));
  byId("hint").textContent = hintFor(item);
  byId("hint").className = item?.saved?.problem ? "notice" : "quiet";
  byId("hint").dataset.tone = item?.saved?.problem ? "error" : "";
}

function stateOf(item) {
  if (!item) return ["no vehicle found"];
  if (item.isEdited) return ["changed, not saved yet", "warning"];
  if (!item.saved) return ["the model's guess"];
  if (item.saved.problem) return ["this row needs mending", "error"];
  if (item.isGuessed) return ["the file's box, with the model's guess"];
  if (item.saved.confirmed === false) return ["the model's guess, saved as not confirmed"];
  return [item.saved.confirmed ? "confirmed" : "from the file", "good"];
}

function hintFor(item) {
  if (!item) return "Draw a box round anything that was missed, or go on: this photo then gets no row.";
  if (item.saved?.problem) return `${item.saved.place}: ${item.saved.problem}`;
  return "Drag the model, or use the keys, until it fits. Shift turns it by ten degrees.";
}

function showControls({ item }) {
  byId("controls").disabled = !item;
  byId("take-whole").hidden = Boolean(item);
  byId("occluded").checked = Boolean(item?.values.occluded);
  for (const input of fields) {
    const name = input.dataset.field;
    const value = item?.values[name] ?? null;
    const unreadable = value === null ? item?.saved?.unreadable[name] : undefined;
    if (input.type === "range") input.value = item?.angle(name) ?? 0;
    else if (!input.dataset.typing) input.value = value ?? "";
    input.placeholder = unreadable ?? (item ? "blank" : "");
    input.ariaInvalid = input.type === "number" && unreadable !== undefined;
  }
}

function showStages({ sheet: { photo, items }, item }, drag) {
  const box = item?.box;
  if (!drag) closeUpRegion = box ? grown(box, CLOSE_UP_ZOOM) : wholeOf(photo);
  const posed = box && item.values.azimuth !== null;
  const angles = posed && {
    azimuth: item.angle("azimuth"),
    elevation: item.angle("elevation"),
    tilt: item.values.tilt,
  };
  const marks = items.flatMap((other, number) => {
    const className = other === item ? "picked" : other.saved?.confirmed ? "confirmed" : "";
    return other.box ? [{ box: other.box, number, className, handles: other === item }] : [];
  });
  closeUp.show({
    photo,
    region: closeUpRegion,
    models: posed ? [{ mesh: item.mesh, angles, box }] : [],
    boxes: marks.filter((mark) => mark.handles),
  });
  const drawn = drag?.box ? [{ box: drag.box, className: "picked" }] : [];
  whole.show({ photo, region: grown(wholeOf(photo), 1.04), boxes: [...marks, ...drawn] });
}

function showEnd({ folder, stops, summary: { confirmed, guesses, others, commands } }) {
  const early = stops.length > 0 && stops[0].only;
  byId("end").querySelector("h2").textContent = early ? "That is the end of the list" : "That is the end of the folder";
  const counts = [counted(confirmed, "confirmed label")];
  if (others) counts.push(`${counted(others, "label")} from elsewhere`);
  if (guesses) counts.push(`${guesses.toLocaleString("en")} not confirmed, which training leaves out`);
  byId("counts").textContent = `${folder.path.split(/[\\/]/).at(-1)}/labels.csv: ${counts.join("; ")}.`;
  byId("commands").textContent = commands.join("\n");
  byId("training").hidden = byId("copy-commands").hidden = confirmed + others === 0;
}

function showProblems(session) {
  const listed = session ? [...session.passedOver, ...session.summary.problems] : [];
  const count = session ? session.passedOver.size + session.summary.problemCount : 0;
  const [title, list] = byId("problems").children;
  byId("problems").hidden = count === 0;
  const cutShort = count > listed.length ? `; the first ${listed.length} are listed` : "";
  title.textContent = `${counted(count, "problem")} in this folder${cutShort}`;
  if (list.textContent !== listed.join("")) list.replaceChildren(...listed.map((text) => element("li", {}, text)));
}
