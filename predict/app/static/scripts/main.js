// The two tabs, and what they start from.

import { call } from "./api.js";
import { byId } from "./dom.js";
import { startLabelling } from "./label/tab.js";
import { startLooking } from "./look/tab.js";

const TABS = ["look", "label"];

function showTab(name) {
  for (const tab of TABS) {
    byId(tab).hidden = tab !== name;
    byId(`${tab}-tab`).ariaSelected = tab === name;
  }
  history.replaceState(null, "", `#${name}`);
}

const settings = await call("page");
byId("model").textContent = byId("model").title = `Model: ${settings.model}`;
for (const word of document.querySelectorAll(".noun")) word.textContent = settings.noun;
for (const tab of TABS) byId(`${tab}-detect`).checked = settings.detects;
for (const tab of TABS) byId(`${tab}-tab`).onclick = () => showTab(tab);
startLooking(settings, () => showTab("look"));
startLabelling(settings);
showTab(TABS.find((tab) => location.hash === `#${tab}`) ?? (settings.folder ? "label" : "look"));
