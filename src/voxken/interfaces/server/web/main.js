// Shows the screen that the address names, such as #people or #enrol?add=VOICE_ID.
import { $ } from "./dom.js";
import { watchHealth } from "./health.js";
import { switchLanguage, translate } from "./language.js";
import * as enrol from "./screens/enrol.js";
import * as people from "./screens/people.js";
import * as talk from "./screens/talk.js";
import { followTokenLink, hideTokenForm, onUnlocked } from "./token.js";

const SCREENS = { talk, enrol, people };
let shown = null;

async function route() {
  hideTokenForm();
  await followTokenLink();
  const [asked, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(SCREENS, asked) ? asked : "talk";
  if (name !== shown) SCREENS[shown]?.leave();
  shown = name;
  for (const section of document.querySelectorAll("[data-screen]")) {
    section.hidden = section.dataset.screen !== name;
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  SCREENS[name].enter(new URLSearchParams(query));
}

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

$("#theme").onclick = () => {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const isDark = (localStorage.getItem("theme") ?? usual) === "dark";
  localStorage.setItem("theme", isDark ? "light" : "dark");
  applyTheme();
};
$("#language").onclick = switchLanguage;
window.onhashchange = route;
onUnlocked(route);
applyTheme();
translate(document);
route();
watchHealth();
