// Calls to the server.

/** Its status is 0 if no answer came. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const address = (path, query = {}) => `v1/${path}?${new URLSearchParams(query)}`;

/** A GET, or with `json` or `form` a POST. A picture comes back as a `bitmap`, with its photo's full size. */
export async function call(path, { query, json, form, signal } = {}) {
  const options = { signal, method: json || form ? "POST" : "GET" };
  if (json) Object.assign(options, { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } });
  if (form) {
    options.body = new FormData();
    for (const [name, value] of Object.entries(form)) options.body.append(name, value);
  }
  let response, body;
  try {
    response = await fetch(address(path, query), options);
    body = await response.blob();
  } catch {
    throw new Refusal(0, "The server does not answer. Is it still running?");
  }
  if (!response.ok) {
    const text = await body.text();
    throw new Refusal(response.status, body.type === "application/json" ? JSON.parse(text).detail : text);
  }
  if (!response.headers.has("Photo-Size")) return JSON.parse(await body.text());
  const [width, height] = JSON.parse(response.headers.get("Photo-Size"));
  return { bitmap: await createImageBitmap(body), width, height };
}

/** Keeps the latest `count` answers of an asynchronous function of one key, but no failure. */
export function remembering(count, load) {
  const kept = new Map();
  return (key) => {
    const answer = kept.get(key) ?? load(key);
    answer.catch(() => kept.delete(key));
    kept.delete(key);
    kept.set(key, answer);
    if (kept.size > count) kept.delete(kept.keys().next().value);
    return answer;
  };
}
