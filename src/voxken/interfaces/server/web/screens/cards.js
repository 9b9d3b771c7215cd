// The cards on the Talk screen. A card ends as a turn, a transcript, a cut-off turn or a failure.
import { $, fromTemplate, make, notify, paintAvatar, showState } from "../dom.js";
import { write } from "../language.js";
import { offerHelp } from "./unknown-turn.js";

const MOST_LIVE_CARDS = 50;
const LANES = ["stt", "speaker", "join"];

export function addCard(fileName) {
  const card = fromTemplate("#turn");
  card.classList.toggle("live", !fileName);
  Object.assign($(".file", card), { textContent: fileName, hidden: !fileName });
  $("#no-turns").hidden = true;
  $("#turns").prepend(card);
  $("#turns").querySelectorAll(".live")[MOST_LIVE_CARDS]?.remove();
  return card;
}

/** `audio` is the turn's sound, if it is still at hand. It is kept only for an unknown voice. */
export function showTurn(card, turn, audio) {
  const { speaker, segments = [] } = turn;
  showState(card, "turn");
  paintAvatar($(".avatar", card), speaker.name, speaker.voice_id);
  Object.assign($(".chip", card), { textContent: turn.language, hidden: !turn.language });
  showLength(card, turn.duration);
  showTimings(card, turn.timings_ms);
  $(".words", card).lang = turn.language ?? "";
  if (turn.errors.some(({ lane }) => lane === "stt")) notify($(".problem", card), "wordsFailed");
  if (segments.length) return showVoices(card, segments, false);
  if (speaker.name) $(".name", card).textContent = speaker.name;
  else write($(".name", card), speaker.status);
  $(".words", card).textContent = turn.text;
  if (speaker.status === "unknown" && audio) offerHelp(card, audio);
}

export function showTranscript(card, { segments, duration, subtitles }, fileName) {
  showState(card, "transcript");
  showLength(card, duration);
  if (!segments.length) return write($(".name", card), "no_speech");
  const named = segments.find((segment) => segment.voice_id);
  paintAvatar($(".avatar", card), named?.speaker, named?.voice_id);
  showVoices(card, segments, true);
  $(".subtitles", card).hidden = false;
  for (const link of card.querySelectorAll("[data-format]")) {
    const { format } = link.dataset;
    link.href = URL.createObjectURL(new Blob([subtitles[format]]));
    link.download = `${fileName.replace(/\.[^.]*$/, "")}.${format}`;
  }
}

export function showCutOff(card, words) {
  showState(card, "cut-off");
  paintAvatar($(".avatar", card));
  write($(".name", card), "cutOff");
  $(".words", card).textContent = words;
}

/** Each voice's words stand under its own name, and the heading lists the voices. */
function showVoices(card, segments, withTimes) {
  const keyOf = (segment) => segment.voice_id ?? `?${segment.speaker}`;
  const voices = [...new Map(segments.map((segment) => [keyOf(segment), segment])).values()];
  const strangers = voices.filter((voice) => !voice.voice_id).map(keyOf);

  function label(segment) {
    const element = make("bdi", segment.voice_id ? "voice" : "voice soft", segment.speaker);
    const number = strangers.indexOf(keyOf(segment)) + 1;
    if (number) write(element, strangers.length > 1 ? "unknownNumber" : "unknown", number);
    return element;
  }

  $(".name", card).replaceChildren(...voices.flatMap((voice) => [", ", label(voice)]).slice(1));
  const words = $(".words", card);
  segments.forEach((segment, index) => {
    if (!index || keyOf(segment) !== keyOf(segments[index - 1])) {
      const line = words.appendChild(make("p", "line"));
      if (withTimes) line.append(make("span", "soft time", clock(segment.start)), " ");
      line.append(label(segment));
    }
    words.lastChild.append(` ${segment.text.trim()}`);
  });
}

function showLength(card, seconds) {
  if (seconds < 60) write($(".length", card), "seconds", seconds.toFixed(1));
  else $(".length", card).textContent = clock(seconds);
}

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function showTimings(card, timings) {
  for (const lane of timings.join ? LANES.filter((name) => name in timings) : []) {
    const [label, track, bar] = [make("span"), make("span", "track"), make("span", `bar ${lane}`)];
    write(label, lane);
    bar.style.width = `${(100 * timings[lane]) / timings.join}%`;
    track.append(bar);
    const time = make("span", "time", `${Math.round(timings[lane])} ms`);
    $(".timeline", card).append(label, track, time);
  }
}
