// Puts texts into the document so that they follow a change of language.
// A message is a key of STRINGS, or the server's own text as { en, ko }.
import { STRINGS } from "./strings.js";

export let language =
  localStorage.getItem("language") ?? (navigator.language.startsWith("ko") ? "ko" : "en");

const written = new WeakMap();

function text(message, ...values) {
  const [en, ko] = typeof message === "string" ? STRINGS[message] : [message.en, message.ko];
  return (language === "ko" ? ko : en).replaceAll(/\{(\d)\}/g, (_, index) => values[index]);
}

export function write(element, message, ...values) {
  written.set(element, [message, ...values]);
  element.dataset.text = "";
  const content = text(message, ...values);
  // A screen reader would announce the same status again.
  if (element.textContent !== content) element.textContent = content;
}

export function translate(root) {
  document.documentElement.lang = language;
  for (const element of root.querySelectorAll("[data-text]")) {
    write(element, ...(written.get(element) ?? [element.dataset.text]));
  }
  for (const element of root.querySelectorAll("[data-label]")) {
    element.ariaLabel = text(element.dataset.label);
    element[element.matches("input") ? "placeholder" : "title"] = element.ariaLabel;
  }
  for (const element of root.querySelectorAll("[data-placeholder]")) {
    element.placeholder = text(element.dataset.placeholder);
  }
  return root;
}

export function switchLanguage() {
  language = language === "ko" ? "en" : "ko";
  localStorage.setItem("language", language);
  translate(document);
}
