// Whether the server is there. It is asked again and again, so the banner goes when the cause does.
import { $, notify } from "./dom.js";

const INTERVAL_MS = 2000;
const PATIENCE_MS = 4000;
const BANNERS = {
  ok: null,
  warming: "serverLoading",
  failed: "serverFailed",
  unreachable: "serverUnreachable",
};
const listeners = [];

/** A key of BANNERS. */
export let health = "ok";

/** `listener` runs after every check, whether or not the answer changed. */
export const onHealthCheck = (listener) => listeners.push(listener);

export async function checkHealth() {
  const { status } = await fetch("health", { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => response.json())
    .catch(() => ({}));
  health = Object.hasOwn(BANNERS, status) ? status : "unreachable";
  notify($("#server"), BANNERS[health]);
  listeners.forEach((listener) => listener());
}

export async function watchHealth() {
  if (!document.hidden) await checkHealth();
  setTimeout(watchHealth, INTERVAL_MS);
}
