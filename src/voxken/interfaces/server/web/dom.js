// What every screen needs of the document. People's text only ever goes into textContent or value.
import { translate, write } from "./language.js";

export const $ = (selector, root = document) => root.querySelector(selector);

export const fromTemplate = (id) => translate($(id).content.firstElementChild.cloneNode(true));

export function make(tag, className = "", content = "") {
  return Object.assign(document.createElement(tag), { className, textContent: content });
}

/** Puts `root` in one state. Each part of it names the states it shows in, in `data-when`. */
export function showState(root, state) {
  root.dataset.state = state;
  for (const part of root.querySelectorAll("[data-when]")) {
    if (part.parentElement.closest("[data-state]") !== root) continue; // a nested root's own
    part.toggleAttribute("hidden", !part.dataset.when.split(" ").includes(state));
  }
}

/** Shows a translated message, or hides the element if there is none. */
export function notify(element, message, ...values) {
  element.hidden = !message;
  if (message) write(element, message, ...values);
}

export function paintAvatar(avatar, name, voiceId) {
  avatar.textContent = name ? [...name][0].toUpperCase() : "?";
  avatar.classList.toggle("known", Boolean(voiceId));
  if (voiceId) avatar.style.setProperty("--hue", parseInt(voiceId, 16) % 360 || 0);
}
