// The server's speech on the loudspeaker. One text plays at a time.
import { request, rethrowLostConnection } from "../api.js";
import { notify, showState } from "../dom.js";
import { PageError, report } from "../errors.js";

const RATE = 24000;
const LEAD_SECONDS = 0.05;
const ECHO_SECONDS = 0.3; // the room still sounds after the last sample
const MESSAGES = { invalid_value: "nothingToSay", model_unavailable: "noVoice" };
const listeners = [];
let current = null; // { control, stopper }

export const isSpeaking = () => current?.control.dataset.state === "speaking";

export const onSpeakingChange = (listener) => listeners.push(listener);

export const stopSpeaking = () => current?.stopper.abort();

/** Speaks, or stops if `control` already does. It goes through idle, preparing and speaking. */
export async function toggleSpeech(control, problem, input, language) {
  stopSpeaking();
  if (current?.control === control) return;
  const own = (current = { control, stopper: new AbortController() });
  const enter = (state) => {
    showState(control, state);
    listeners.forEach((listener) => listener());
  };
  notify(problem, null);
  enter("preparing");
  try {
    await play({ input, language }, own.stopper.signal, () => enter("speaking"));
  } catch (error) {
    report(problem, error, MESSAGES);
  } finally {
    if (current === own) current = null;
    enter("idle");
  }
}

async function play(fields, signal, onSound) {
  const context = new AudioContext({ sampleRate: RATE });
  try {
    const json = { ...fields, response_format: "pcm" };
    const response = await request("POST", "audio/speech", { json, signal });
    let due = 0;
    for await (const samples of samplesOf(response)) {
      if (!due) onSound();
      const buffer = context.createBuffer(1, samples.length, RATE);
      buffer.copyToChannel(
        Float32Array.from(samples, (sample) => sample / 32768),
        0,
      );
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      due = Math.max(due, context.currentTime + LEAD_SECONDS);
      source.start(due);
      due += buffer.duration;
    }
    if (!due) throw new PageError("nothingToSay");
    signal.throwIfAborted();
    await new Promise((resolve) => {
      signal.onabort = resolve;
      setTimeout(resolve, 1000 * (due - context.currentTime + ECHO_SECONDS));
    });
  } finally {
    context.close();
  }
}

/** The network may cut the stream in the middle of a sample. */
async function* samplesOf(response) {
  const reader = response.body.getReader();
  let odd = [];
  for (;;) {
    const { done, value } = await reader.read().catch(rethrowLostConnection);
    if (done) return;
    const bytes = new Uint8Array(odd.length + value.length);
    bytes.set(odd);
    bytes.set(value, odd.length);
    const samples = new Int16Array(bytes.buffer, 0, bytes.length >> 1);
    odd = bytes.slice(samples.byteLength);
    if (samples.length) yield samples;
  }
}
