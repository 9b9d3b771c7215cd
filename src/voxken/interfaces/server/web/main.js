import { keepToken, takeTokenFromLink } from "./api.js";
import * as enrol from "./enrol.js";
import { $, reporting } from "./page.js";
import * as people from "./people.js";
import { switchLanguage, translate } from "./strings.js";
import * as talk from "./talk.js";

const PAGES = new Map(Object.entries({ talk, enrol, people }));
let shown = null;

const route = reporting(() => {
  takeTokenFromLink();
  const name = PAGES.has(location.hash.slice(1)) ? location.hash.slice(1) : "talk";
  if (name !== shown) PAGES.get(shown)?.leave?.();
  shown = name;
  $("#token-form").hidden = true;
  for (const section of document.querySelectorAll("[data-page]")) section.hidden = section.dataset.page !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  return PAGES.get(name).enter?.();
});

function setTheme(theme) {
  document.documentElement.style.colorScheme = theme;
}

$("#theme").onclick = () => {
  const isDark = (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.setItem("theme", isDark ? "light" : "dark");
  setTheme(localStorage.getItem("theme"));
};
$("#language").onclick = () => {
  switchLanguage();
  route();
};
$("#token-form").onsubmit = (event) => {
  keepToken($("#token").value);
  event.target.reset();
  route(event);
};
window.onhashchange = route;
window.onpagehide = () => PAGES.get(shown)?.leave?.();
setTheme(localStorage.getItem("theme") ?? "");
translate(document);
route();
