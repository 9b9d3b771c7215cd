// One press of the microphone button: sound goes to the Realtime socket, and turns come back.
import { call, openRealtime, ServerError } from "../api.js";
import { openMicrophone } from "../audio/microphone.js";
import { Recording } from "../audio/recording.js";
import { isSpeaking } from "../audio/speech.js";
import { PageError } from "../errors.js";
import { checkHealth, health } from "../health.js";

const KEPT_SECONDS = 90; // the longest turn, and a slow answer to it
const MOST_UNSENT_BYTES = 8 << 20; // about a minute of sound
const FINISH_MS = 60_000;
const TURN_DETECTION = { silence_duration_ms: 600, prefix_padding_ms: 400 };

/** Its phase goes from opening to open, then through finishing to closed. */
export class LiveSession {
  phase = "opening";
  partial = ""; // the words so far, until their turn arrives
  #hooks;
  #microphone;
  #socket;
  #recording;
  #hearing = null; // the id of the item whose speech goes on
  #partialOf = null;
  #items = new Map(); // those that await their turn: id -> { start, end }
  #isAllHeard = false;

  /** `hooks` are onChange(), onLevel(level), onTurn(turn, wav), onCutOff(words), onError(error). */
  constructor(hooks) {
    this.#hooks = hooks;
    this.#open().catch((error) => this.#close(error));
  }

  /** What to tell the person, as a key of STRINGS. "listening" only when nothing else is true. */
  get state() {
    if (this.phase === "closed") return "idle";
    if (health !== "ok") return health === "warming" ? "loading" : "stalled";
    if (this.phase !== "open") return this.phase;
    if (isSpeaking()) return "muted";
    if (this.#microphone.isPaused) return "paused";
    if (this.#hearing) return "hearing";
    return this.#items.size ? "working" : "listening";
  }

  /** The microphone closes now. What was said up to here still gets its turn. */
  stop() {
    if (this.phase === "opening") this.#close();
    if (this.phase !== "open") return;
    this.phase = "finishing";
    this.#closeMicrophone();
    // The second commit is sure to be refused as empty, which shows that all before it was heard.
    this.#send("input_audio_buffer.commit");
    this.#send("input_audio_buffer.commit");
    setTimeout(() => this.#close(new ServerError(0)), FINISH_MS);
    this.#hooks.onChange();
  }

  async #open() {
    await call("GET", "models"); // a refused WebSocket does not say why, but this does
    if (this.phase === "closed") return;
    this.#microphone = await openMicrophone({
      onBlock: (block, level) => this.#takeBlock(block, level),
      onChange: this.#hooks.onChange,
      onLost: (error) => {
        this.#hooks.onError(error);
        this.stop();
      },
    });
    if (this.phase === "closed") return this.#closeMicrophone();
    const { rate } = this.#microphone;
    this.#recording = new Recording(rate, KEPT_SECONDS);
    this.#socket = openRealtime();
    this.#socket.onmessage = ({ data }) => this.#takeEvent(JSON.parse(data));
    this.#socket.onopen = () => {
      const input = { format: { rate }, turn_detection: TURN_DETECTION };
      this.#send("session.update", { session: { audio: { input } } });
      this.phase = "open";
      this.#hooks.onChange();
    };
    this.#socket.onclose = async () => {
      if (this.phase !== "opening") return this.#close(new PageError("connectionLost"));
      // The token was good, so a server that is there has refused because it is full.
      await checkHealth();
      this.#close(new ServerError(health === "unreachable" ? 0 : 429));
    };
  }

  #send(type, fields) {
    this.#socket.send(JSON.stringify({ type, ...fields }));
  }

  #takeBlock(block, level) {
    if (this.phase !== "open") return;
    if (this.#socket.bufferedAmount > MOST_UNSENT_BYTES) {
      return this.#close(new PageError("connectionLost"));
    }
    if (isSpeaking()) block.fill(0); // or the page's own speech would come back as a turn
    this.#hooks.onLevel(isSpeaking() ? 0 : level);
    this.#recording.push(block);
    const audio = btoa(String.fromCharCode(...new Uint8Array(block.buffer)));
    this.#send("input_audio_buffer.append", { audio });
  }

  #takeEvent(event) {
    const id = event.item_id;
    switch (event.type.split(".").at(-1)) {
      case "speech_started":
        this.#hearing = id;
        this.#items.set(id, { start: event.audio_start_ms / 1000 });
        break;
      case "partial":
        [this.#partialOf, this.partial] = [id, event.text];
        break;
      case "speech_stopped":
        if (this.#hearing === id) this.#hearing = null;
        this.#items.set(id, { ...this.#items.get(id), end: event.audio_end_ms / 1000 });
        break;
      case "completed":
      case "failed":
        this.#takeResult(event);
        break;
      case "error":
        if (event.error.code === "input_audio_buffer_commit_empty") this.#isAllHeard = true;
        else return this.#close(new ServerError(400, event.error));
    }
    if (this.#isAllHeard && !this.#items.size) this.#close();
    this.#hooks.onChange();
  }

  #takeResult({ item_id: id, turn, error }) {
    const { start, end = Infinity } = this.#items.get(id) ?? {};
    this.#items.delete(id);
    if (this.#partialOf === id) this.partial = "";
    if (error) this.#hooks.onError(new ServerError(500, error));
    if (!turn) return;
    const wav = start >= 0 && this.#recording.wav(start, Math.min(end, start + turn.duration));
    this.#hooks.onTurn(turn, wav || null);
  }

  #closeMicrophone() {
    this.#microphone?.close();
    this.#microphone = null;
    this.#hooks.onLevel(0);
  }

  #close(error) {
    if (this.phase === "closed") return;
    this.phase = "closed";
    this.#closeMicrophone();
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
    if (error) this.#hooks.onError(error);
    if (error && this.partial) this.#hooks.onCutOff(this.partial);
    this.partial = "";
    this.#recording = null;
    this.#hooks.onChange();
  }
}
