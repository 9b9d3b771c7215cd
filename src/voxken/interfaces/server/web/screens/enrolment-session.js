// One enrolment, from Begin to its end. The server decides; this records and keeps in step.
//
// starting -> prompting -> recording -> checking -> prompting ... -> enrolled
// At the challenge, prompting runs out into expired, and new words lead back. Any state can go to ended.
import { call, request, upload } from "../api.js";
import { openMicrophone } from "../audio/microphone.js";
import { Recording } from "../audio/recording.js";

const UPLOAD_SECONDS = 2;
const TICK_MS = 250;

export class EnrolmentSession {
  state = "starting";
  /** The server's latest. When `state` is "ended", it is null if the server has forgotten it. */
  progress = null;
  /** What kept the last step from reaching the server. */
  error = null;
  #hooks;
  #microphone = null;
  #opening = null;
  #recording = null;
  #deadline = Infinity;
  #timer;

  /** `hooks` are onChange(), and onLevel(level, share recorded or null). */
  constructor(application, hooks) {
    this.application = application;
    this.#hooks = hooks;
  }

  get isOver() {
    return this.state === "enrolled" || this.state === "ended";
  }

  /** Within which Record must be pressed, for the answer to a challenge to arrive in time. */
  get secondsToPress() {
    return Math.ceil((this.#deadline - performance.now()) / 1000);
  }

  /** Throws if it cannot begin. */
  async start() {
    try {
      await this.#openMicrophone();
      if (this.isOver) return;
      const progress = await call("POST", "enrollments", this.application);
      if (this.isOver) discard(progress);
      else this.#take(progress);
    } catch (error) {
      this.cancel();
      throw error;
    }
  }

  async record() {
    if (this.state !== "prompting") return;
    await this.resume();
    if (this.state !== "prompting" || !this.#microphone) return;
    this.#recording = new Recording(this.#microphone.rate);
    this.#enter("recording");
  }

  renewChallenge() {
    if (this.state === "expired") this.#exchange((path) => call("POST", `${path}/challenge`));
  }

  /** Lets go of the microphone. The accepted sets stay, until the server's time-out. */
  pause(error = null) {
    this.#closeMicrophone();
    if (this.state === "starting") this.cancel();
    else this.#enter(this.state === "recording" ? "prompting" : this.state, error);
  }

  async resume() {
    await this.#openMicrophone().catch((error) => this.pause(error));
  }

  cancel() {
    if (this.isOver) return;
    if (this.progress) discard(this.progress);
    this.#enter("ended");
  }

  /** Learns of a time-out, a restarted server, or a set whose answer was lost on the way. */
  async refresh() {
    const before = this.progress;
    const isWaiting = () =>
      ["prompting", "expired"].includes(this.state) && this.progress === before;
    if (!isWaiting()) return;
    try {
      const progress = await call("GET", `enrollments/${before.id}`);
      if (isWaiting() && String(progress.prompt) !== String(before.prompt)) this.#take(progress);
    } catch (error) {
      if (isWaiting() && error.status === 404) this.#take(null);
    }
  }

  async #openMicrophone() {
    if (this.#microphone || this.isOver) return;
    const opening = (this.#opening ??= openMicrophone({
      onBlock: (block, level) => this.#takeBlock(block, level),
      onLost: (error) => this.pause(error),
    }));
    try {
      const microphone = await opening;
      if (this.#opening === opening) this.#microphone = microphone;
      else microphone.close(); // it was let go while the browser asked for permission
    } catch (error) {
      this.#opening = null;
      throw error;
    }
  }

  #closeMicrophone() {
    this.#microphone?.close();
    this.#microphone = this.#opening = null;
  }

  #takeBlock(block, level) {
    if (this.state !== "recording") return this.#hooks.onLevel(level, null);
    this.#recording.push(block);
    const share = this.#recording.seconds / this.progress.set_seconds;
    if (share < 1) return this.#hooks.onLevel(level, share);
    const file = this.#recording.wav();
    this.#exchange((path) => upload(`${path}/sets`, { file }));
  }

  async #exchange(send) {
    this.#enter("checking");
    try {
      const progress = await send(`enrollments/${this.progress.id}`);
      if (!this.isOver) this.#take(progress);
    } catch (error) {
      if (this.isOver) return;
      if (error.status === 404) this.#take(null);
      else this.#enter("prompting", error);
    }
  }

  #take(progress) {
    this.progress = progress;
    const stage = progress?.stage;
    this.#deadline = Infinity;
    if (stage === "challenge") {
      const seconds = progress.seconds_left - progress.set_seconds - UPLOAD_SECONDS;
      this.#deadline = performance.now() + 1000 * seconds;
    }
    const states = { recording: "prompting", challenge: "prompting", enrolled: "enrolled" };
    this.#enter(states[stage] ?? "ended");
  }

  #enter(state, error = null) {
    clearTimeout(this.#timer);
    this.state = state === "prompting" && this.secondsToPress <= 0 ? "expired" : state;
    this.error = error;
    if (this.state === "prompting" && Number.isFinite(this.#deadline)) {
      this.#timer = setTimeout(() => this.#enter(state, error), TICK_MS);
    }
    if (this.state !== "recording") this.#recording = null;
    if (this.isOver) this.#closeMicrophone();
    this.#hooks.onChange();
  }
}

/** If this fails, the server drops the recordings at its time-out. */
function discard({ id }) {
  request("DELETE", `enrollments/${id}`, { keepalive: true }).catch(console.warn);
}
