// Calls to the server, with its token. Every failure is a ServerError, except an abort.

/** `status` is 0 if no answer came. The other fields are those of the server's error body. */
export class ServerError extends Error {
  constructor(status, { message, code, param, limit } = {}) {
    super(message);
    Object.assign(this, { status, code, param, limit });
  }
}

export const storedToken = () => localStorage.getItem("token");

export function authorization(token = storedToken()) {
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Keeps the token only if the server accepts it, so that a wrong one never replaces a right one. */
export async function unlock(tokenOrLink) {
  const token = tokenOrLink.replace(/.*#token=/, "").replace(/[^!-~]/g, "");
  await request("GET", "profiles", { token });
  localStorage.setItem("token", token);
}

export async function takeTokenFromLink() {
  const link = location.hash;
  if (!link.startsWith("#token=")) return;
  history.replaceState(null, "", location.pathname);
  await unlock(link);
}

export async function request(method, path, { json, token, ...options } = {}) {
  const headers = { ...authorization(token), ...(json && { "Content-Type": "application/json" }) };
  const body = JSON.stringify(json);
  const response = await fetch(`v1/${path}`, { method, headers, body, ...options }).catch(
    rethrowLostConnection,
  );
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new ServerError(response.status, answer?.error);
}

export async function call(method, path, json) {
  return (await request(method, path, { json })).json().catch(rethrowLostConnection);
}

export function rethrowLostConnection(error) {
  throw error.name === "AbortError" ? error : new ServerError(0);
}

/** Posts a form. It uses XMLHttpRequest, because fetch does not report an upload's progress. */
export function upload(path, fields, { signal, onProgress } = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const post = new XMLHttpRequest();
    post.open("POST", `v1/${path}`);
    post.responseType = "json";
    for (const header of Object.entries(authorization())) post.setRequestHeader(...header);
    post.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    post.onabort = () => reject(signal.reason);
    post.onerror = post.onload = () => {
      if (post.status === 200) resolve(post.response);
      else reject(new ServerError(post.status, post.response?.error));
    };
    signal?.addEventListener("abort", () => post.abort());
    post.send(form);
  });
}

export function openRealtime() {
  const url = new URL("v1/realtime?intent=transcription&partials=true", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const key = storedToken() ? [`openai-insecure-api-key.${storedToken()}`] : [];
  return new WebSocket(url, ["realtime", ...key]);
}
