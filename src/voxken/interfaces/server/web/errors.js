// Errors in the reader's language, chosen by code: the server's messages are for programmers.
import { ServerError } from "./api.js";
import { notify } from "./dom.js";
import { askForToken } from "./token.js";

/** A fault that the page finds itself. Its message is a key of STRINGS. */
export class PageError extends Error {}

const BY_CODE = {
  invalid_audio: "notAudio",
  text_too_long: "textTooLong",
  name_taken: "nameTaken",
  profile_not_found: "personGone",
  model_unavailable: "noModel",
  out_of_memory: "outOfMemory",
};
const BY_STATUS = {
  0: "noAnswer",
  401: "needsToken",
  403: "addressNotAllowed",
  408: "tooSlow",
  413: "tooLarge",
  429: "busy",
};

function describe(error, byCode) {
  if (error instanceof PageError) return [error.message];
  const { code, status, limit } = error;
  if (code === "upload_too_large" && limit) return ["overMegabytes", rounded(limit / 2 ** 20)];
  if (code === "audio_too_long" && limit) return ["overMinutes", rounded(limit / 60)];
  const known =
    error instanceof ServerError && (byCode[code] ?? BY_CODE[code] ?? BY_STATUS[status]);
  if (!known) console.error(error);
  return [known || "unexpected"];
}

const rounded = (number) => Number(number.toPrecision(3));

/** Shows `error` in `element`. `byCode` gives the messages that fit this place better. */
export function report(element, error, byCode = {}) {
  if (error.name === "AbortError") return;
  if (error.status === 401) askForToken();
  notify(element, ...describe(error, byCode));
}
