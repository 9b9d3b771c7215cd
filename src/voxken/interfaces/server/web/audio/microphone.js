// The microphone, as blocks of 16-bit samples.
import { PageError } from "../errors.js";

// The browser's clean-up changes a voice enough to spoil a match with other microphones.
const UNPROCESSED = {
  channelCount: 1,
  echoCancellation: false,
  noiseSuppression: false,
  autoGainControl: false,
};
const REFUSALS = { NotAllowedError: "microphoneDenied", NotFoundError: "microphoneMissing" };

/**
 * `onBlock(samples, level)` gets the sound, `onChange()` is told when `isPaused` may have changed,
 * and `onLost(error)` when the device is unplugged or the permission is taken back.
 */
export async function openMicrophone({ onBlock, onChange, onLost }) {
  if (!navigator.mediaDevices) throw new PageError("needsTls");
  const stream = await navigator.mediaDevices
    .getUserMedia({ audio: UNPROCESSED })
    .catch((error) => {
      throw new PageError(REFUSALS[error.name] ?? "microphoneUnusable");
    });
  const [track] = stream.getAudioTracks();
  const context = new AudioContext();
  try {
    await context.audioWorklet.addModule("static/audio/capture.js");
  } catch {
    track.stop();
    context.close();
    throw new PageError("noAnswer");
  }
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  capture.port.onmessage = ({ data }) => onBlock(data, levelOf(data));
  context.createMediaStreamSource(stream).connect(capture);
  track.onmute = track.onunmute = context.onstatechange = onChange;
  track.onended = () => onLost(new PageError("microphoneLost"));
  return {
    rate: context.sampleRate,
    /** By the system, as during a phone call. */
    get isPaused() {
      return track.muted || context.state !== "running";
    },
    close() {
      capture.port.onmessage = context.onstatechange = null;
      track.stop();
      context.close();
    },
  };
}

function levelOf(block) {
  const power = block.reduce((sum, sample) => sum + sample * sample, 0) / block.length;
  return Math.min(1, Math.sqrt(Math.sqrt(power) / 32768 / 0.2));
}
