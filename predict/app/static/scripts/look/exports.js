// The answers for the clipboard, and as files. They are made from what is on screen, so they never expire.

import { byId, copy, element } from "../dom.js";

export function offerExports(answers, stage) {
  // The page asked for these only in order to draw.
  const rows = answers.map(({ distribution, neighbours, drawing, ...row }) => row);
  const stem = rows[0].image.replace(/\.[^.]*$/, "");
  byId("copy").onclick = ({ target }) => copy(target, table(rows, "\t"));
  byId("save-csv").onclick = () => download(`${stem}.csv`, new Blob([table(rows, ",")]));
  byId("save-json").onclick = () => download(`${stem}.json`, new Blob([JSON.stringify(rows, null, 1)]));
  byId("save-drawing").onclick = async () => download(`${stem}-viewpoints.png`, await stage.toBlob());
}

function table(answers, separator) {
  const rows = answers.map(flattened);
  const names = Object.keys(rows[0]).filter((name) => !Array.isArray(rows[0][name]));
  const lines = [names, ...rows.map((row) => names.map((name) => cell(name, row[name])))];
  return lines.map((cells) => `${cells.join(separator)}\n`).join("");
}

/** With the columns that the command's CSV spreads a pose and a size into. */
function flattened({ pose, size, ...row }) {
  const spread = (names, values) => Object.fromEntries(names.map((name, at) => [name, values?.[at] ?? null]));
  return {
    ...row,
    ...(pose !== undefined && spread(["tx", "ty", "tz"], pose?.t)),
    ...(size !== undefined && spread(["length", "width", "height"], size)),
  };
}

/** As in the command's CSV, text that a spreadsheet would run as a formula gets a guard. */
function cell(name, value) {
  if (typeof value !== "string") return value;
  const text = /^[=+\-@\t\r]/.test(value) ? (name === "image" ? "./" : "'") + value : value;
  return /[",\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function download(name, blob) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
