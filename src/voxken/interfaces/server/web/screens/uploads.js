// Files, sent one at a time. A card is waiting, uploading or working until it has its result.
import { upload } from "../api.js";
import { $, showState } from "../dom.js";
import { report } from "../errors.js";
import { addCard, showTranscript, showTurn } from "./cards.js";

const LONGEST_TURN_SECONDS = 30; // as in a live stream
const METADATA_MS = 3000;
const TRANSCRIPT = { response_format: "diarized_json", "include[]": "subtitles" };
let queue = Promise.resolve();

export function sendFiles(files) {
  for (const file of files) {
    const [card, stopper] = [addCard(file.name), new AbortController()];
    showState(card, "waiting");
    $(".cancel", card).onclick = () => {
      stopper.abort();
      card.remove();
      $("#no-turns").hidden = $("#turns").children.length > 0;
    };
    queue = queue
      .then(() => send(card, file, stopper.signal))
      .catch((error) => {
        showState(card, "failed");
        report($(".problem", card), error);
      });
  }
}

async function send(card, file, signal) {
  const onProgress = (share) => {
    $("progress", card).value = share;
    showState(card, share < 1 ? "uploading" : "working");
  };
  const post = (path, fields) => {
    onProgress(0);
    return upload(path, { file, ...fields }, { signal, onProgress });
  };
  if (!(await isLong(file))) {
    try {
      return showTurn(card, await post("turns"), file);
    } catch (error) {
      if (error.code !== "audio_too_long") throw error;
    }
  }
  showTranscript(card, await post("audio/transcriptions", TRANSCRIPT), file.name);
}

/** False where the browser cannot read the file; the server reads more formats. */
function isLong(file) {
  const player = Object.assign(new Audio(), { preload: "metadata" });
  return new Promise((resolve) => {
    player.onloadedmetadata = player.onerror = resolve;
    setTimeout(resolve, METADATA_MS);
    player.src = URL.createObjectURL(file);
  }).then(() => {
    URL.revokeObjectURL(player.src);
    return Number.isFinite(player.duration) && player.duration > LONGEST_TURN_SECONDS;
  });
}
