// The microphone and the loudspeaker.
import { request } from "./api.js";
import { text } from "./strings.js";

const SPEECH_RATE = 24000;

export async function openMicrophone(onBlock) {
  if (!navigator.mediaDevices) throw new Error(text("needsTls"));
  // The browser's clean-up changes a voice enough to spoil a match with other microphones.
  const audio = { channelCount: 1, echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch(() => {
    throw new Error(text("noMicrophone"));
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("static/capture.js");
  const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  capture.port.onmessage = ({ data }) => onBlock(data, levelOf(data));
  context.createMediaStreamSource(stream).connect(capture);
  return {
    rate: context.sampleRate,
    close() {
      capture.port.onmessage = null;
      stream.getTracks().forEach((track) => track.stop());
      context.close();
    },
  };
}

function levelOf(block) {
  const rms = Math.sqrt(block.reduce((sum, sample) => sum + sample * sample, 0) / block.length) / 32768;
  return Math.min(1, Math.sqrt(rms / 0.2));
}

export function wavOf(blocks, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const format = [new Uint32Array([16]), new Uint16Array([1, 1]), new Uint32Array([rate, 2 * rate]), new Uint16Array([2, 16])];
  return new Blob(["RIFF", new Uint32Array([36 + size]), "WAVEfmt ", ...format, "data", new Uint32Array([size]), ...blocks]);
}

let playing = null;

export const isSpeaking = () => playing !== null;

export async function speak(input, language) {
  playing?.abort();
  const own = (playing = new AbortController());
  const context = new AudioContext({ sampleRate: SPEECH_RATE });
  own.signal.onabort = () => context.close();
  try {
    const response = await request("POST", "audio/speech", { input, language, response_format: "pcm" }, own.signal);
    const reader = response.body.getReader();
    let due = 0;
    let held = new Uint8Array();
    for (let part; !(part = await reader.read()).done; ) {
      const bytes = new Uint8Array([...held, ...part.value]);
      const samples = new Int16Array(bytes.buffer, 0, bytes.length >> 1);
      held = bytes.slice(2 * samples.length);
      if (!samples.length) continue;
      const buffer = context.createBuffer(1, samples.length, SPEECH_RATE);
      buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.start((due = Math.max(due, context.currentTime + 0.05)));
      due += buffer.duration;
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * (due - context.currentTime + 0.3)));
  } finally {
    own.abort();
    if (playing === own) playing = null;
  }
}
