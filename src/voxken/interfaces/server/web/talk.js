import { call, openRealtime } from "./api.js";
import { $, fromTemplate, make, paintAvatar, report, reporting, show } from "./page.js";
import { isSpeaking, openMicrophone, speak } from "./sound.js";
import { write } from "./strings.js";

const MOST_TURNS = 50;
let live = null;

function addTurn(turn) {
  const item = fromTemplate("#turn");
  const { name, voice_id: voiceId, status } = turn.speaker;
  paintAvatar($(".avatar", item), name, voiceId);
  if (name) $(".name", item).textContent = name;
  else write($(".name", item), status);
  show($(".chip", item), turn.language);
  write($(".length", item), "seconds", turn.duration.toFixed(1));
  show($(".words", item), turn.text || turn.errors[0]?.message);
  $(".words", item).lang = turn.language ?? "";
  const others = name ? (turn.segments ?? []).filter((segment) => segment.voice_id !== voiceId) : [];
  $(".others", item).hidden = !others.length;
  write($(".others", item), "alsoHeard", others.map((segment) => segment.text).join(" "));
  for (const lane of turn.timings_ms.join ? ["stt", "speaker", "join"] : []) {
    const [label, track, bar] = [make("span"), make("span", "track"), make("span", `bar ${lane}`)];
    write(label, lane);
    bar.style.width = `${(100 * turn.timings_ms[lane]) / turn.timings_ms.join}%`;
    track.append(bar);
    $(".timeline", item).append(label, track, make("span", "time", `${Math.round(turn.timings_ms[lane])} ms`));
  }
  $("#no-turns").hidden = true;
  $("#turns").prepend(item);
  $("#turns").children[MOST_TURNS]?.remove();
}

function setState(state, partial) {
  write($("#live-state"), state);
  show($("#partial"), partial);
  $("#drop-hint").hidden = Boolean(partial);
  $("#live").ariaPressed = state !== "idle";
  $("#live use").setAttribute("href", state === "idle" ? "#i-mic" : "#i-stop");
}

function takeEvent({ data }) {
  const event = JSON.parse(data);
  if (event.type.endsWith("speech_started")) setState("hearing");
  if (event.type.endsWith("speech_stopped")) setState("listening");
  if (event.type === "voxken.partial") setState("hearing", event.text);
  if (event.turn) addTurn(event.turn);
  if (event.error) report(new Error(event.error.message));
}

async function startListening() {
  const own = (live = {});
  const send = (event) => own.socket?.readyState === WebSocket.OPEN && own.socket.send(JSON.stringify(event));
  try {
    await call("GET", "models"); // a WebSocket's refusal does not say why
    own.microphone = await openMicrophone((block, level) => {
      $("#live").style.setProperty("--level", level);
      if (isSpeaking()) block.fill(0);
      send({ type: "input_audio_buffer.append", audio: btoa(String.fromCharCode(...new Uint8Array(block.buffer))) });
    });
  } catch (error) {
    leave();
    throw error;
  }
  if (live !== own) return own.microphone.close();
  own.socket = Object.assign(openRealtime(), {
    onmessage: takeEvent,
    onopen() {
      const input = { format: { rate: own.microphone.rate }, turn_detection: { silence_duration_ms: 600, prefix_padding_ms: 400 } };
      send({ type: "session.update", session: { audio: { input } } });
      setState("listening");
    },
    onclose() {
      leave();
      report({ isOffline: true });
    },
  });
}

export function leave() {
  live?.microphone?.close();
  if (live?.socket) Object.assign(live.socket, { onclose: null, onmessage: null }).close();
  live = null;
  $("#live").style.removeProperty("--level");
  setState("idle");
}

async function sendFiles(files) {
  for (const file of files) await call("POST", "turns", file).then(addTurn, report);
}

$("#live").onclick = reporting(() => (live ? leave() : startListening()));
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = reporting(({ target }) => sendFiles([...target.files]).finally(() => (target.value = "")));
$("#say").onsubmit = reporting(() => speak($("#say-text").value));
document.ondragover = (event) => {
  event.preventDefault();
  $("#drop").classList.add("over");
};
document.ondragleave = () => $("#drop").classList.remove("over");
document.ondrop = reporting(({ dataTransfer }) => {
  $("#drop").classList.remove("over");
  location.hash = "talk";
  return sendFiles([...dataTransfer.files]);
});
setState("idle");
