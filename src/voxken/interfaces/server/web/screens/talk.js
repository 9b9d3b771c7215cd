// The Talk screen: the microphone, dropped files and typed text.
import { onSpeakingChange, stopSpeaking, toggleSpeech } from "../audio/speech.js";
import { $, notify, showState } from "../dom.js";
import { report } from "../errors.js";
import { onHealthCheck } from "../health.js";
import { write } from "../language.js";
import { onUnlocked } from "../token.js";
import { addCard, showCutOff, showTurn } from "./cards.js";
import { LiveSession } from "./live-session.js";
import { sendFiles } from "./uploads.js";

let session = null; // the latest; an earlier one may still be finishing

const isOn = () => ["opening", "open"].includes(session?.phase);

function render() {
  const state = session?.state ?? "idle";
  $("#drop").dataset.state = state;
  write($("#live-state"), state);
  $("#partial").textContent = session?.partial ?? "";
  $("#partial").hidden = !session?.partial;
  $("#drop-hint").hidden = Boolean(session?.partial);
  $("#live").ariaPressed = isOn();
  $("#live use").setAttribute("href", isOn() ? "#i-stop" : "#i-mic");
}

export function enter() {
  render();
}

export function leave() {
  session?.stop();
  stopSpeaking();
}

$("#live").onclick = () => {
  if (isOn()) return session.stop();
  notify($("#live-problem"), null);
  session = new LiveSession({
    onChange: render,
    onLevel: (level) => $("#live").style.setProperty("--level", level),
    onTurn: (turn, wav) => showTurn(addCard(), turn, wav),
    onCutOff: (words) => showCutOff(addCard(), words),
    onError: (error) => report($("#live-problem"), error),
  });
  render();
};
onHealthCheck(render);
onSpeakingChange(render);
onUnlocked(() => notify($("#live-problem"), null));

$("#say").onsubmit = (event) => {
  event.preventDefault();
  toggleSpeech($("#say"), $("#say-problem"), $("#say-text").value);
};
$("#say-text").oninput = () => notify($("#say-problem"), null);
showState($("#say"), "idle");

$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  sendFiles([...target.files]);
  target.value = ""; // so that the same file can be chosen again
};
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("#drop").classList.add("over");
};
document.ondragleave = () => $("#drop").classList.remove("over");
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  $("#drop").classList.remove("over");
  location.hash = "talk";
  sendFiles([...event.dataTransfer.files]);
};
