// What every tab needs of the document. People's text only ever goes into textContent or value.
import { text, translate } from "./strings.js";

export const $ = (selector, root = document) => root.querySelector(selector);

export const fromTemplate = (id) => translate($(id).content.firstElementChild.cloneNode(true));

export function make(tag, className = "", content = "") {
  return Object.assign(document.createElement(tag), { className, textContent: content });
}

export function show(element, content) {
  element.textContent = content ?? "";
  element.hidden = !content;
}

export function paintAvatar(avatar, name, voiceId) {
  avatar.textContent = name ? [...name][0].toUpperCase() : "?";
  avatar.classList.toggle("known", Boolean(voiceId));
  if (voiceId) avatar.style.setProperty("--hue", parseInt(voiceId, 16) % 360 || 0);
}

export function report(error) {
  if (error.status === 401) {
    $("#token-form").hidden = false;
    $("#token").focus();
  } else if (error.name !== "AbortError") {
    show($("#problem"), error.isOffline ? text("offline") : error.message);
    $("#problem").scrollIntoView({ block: "nearest" });
  }
}

export function reporting(handler) {
  return async (event) => {
    event?.preventDefault();
    show($("#problem"), null);
    try {
      await handler(event);
    } catch (error) {
      report(error);
    }
  };
}
