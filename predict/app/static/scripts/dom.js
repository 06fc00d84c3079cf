// Text goes into the page only as text nodes, so a file's name can never be markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** For a length in units that may be anything. */
export const figures = (value) => String(Number(value.toPrecision(3)));

/** Fill a notice or a badge. The tone is good, warning or error. */
export function say(target, text = "", tone = "") {
  target.textContent = text;
  target.dataset.tone = tone;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export async function copy(button, text) {
  await navigator.clipboard.writeText(text);
  button.dataset.caption ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.caption), 1200);
}
