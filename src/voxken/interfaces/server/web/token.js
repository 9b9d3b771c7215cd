// The form that asks for the server's token.
import { storedToken, takeTokenFromLink, unlock } from "./api.js";
import { $, notify } from "./dom.js";

const form = $("#token-form");
const listeners = [];

export const onUnlocked = (listener) => listeners.push(listener);

function setUnlocked(isUnlocked) {
  document.body.classList.toggle("unlocked", isUnlocked);
}

export function askForToken(problem = null) {
  setUnlocked(false);
  form.hidden = false;
  if (problem) notify($("#token-problem"), problem);
  $("#token").focus();
}

export function hideTokenForm() {
  form.hidden = $("#token-problem").hidden = true;
  form.reset();
}

/** An old link is ignored where a token is already stored. */
export async function followTokenLink() {
  try {
    await takeTokenFromLink();
  } catch (error) {
    if (!storedToken()) askForToken(error.status === 401 ? "oldLink" : "noAnswer");
  }
  setUnlocked(Boolean(storedToken()));
}

form.onsubmit = async (event) => {
  event.preventDefault();
  try {
    await unlock($("#token").value);
  } catch (error) {
    askForToken(error.status === 401 ? "wrongToken" : "noAnswer");
    return $("#token").select();
  }
  hideTokenForm();
  setUnlocked(true);
  listeners.forEach((listener) => listener());
};
