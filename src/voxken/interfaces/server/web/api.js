// Calls to the server, with its token.

export function keepToken(token) {
  localStorage.setItem("token", token.trim().replace(/.*#token=/, "").replace(/[^!-~]/g, ""));
}

export function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  keepToken(location.hash);
  history.replaceState(null, "", location.pathname);
}

export function authorization() {
  const token = localStorage.getItem("token");
  return token ? { Authorization: `Bearer ${token}` } : {};
}

export async function request(method, path, body, signal) {
  const headers = authorization();
  if (body instanceof Blob) {
    const form = new FormData();
    form.append("file", body);
    body = form;
  } else if (body) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`v1/${path}`, { method, headers, body, signal }).catch((error) => {
    throw Object.assign(error, { isOffline: error.name !== "AbortError" });
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: { message: response.statusText } }));
  throw Object.assign(new Error(error.message), { code: error.code, status: response.status });
}

export async function call(...parts) {
  return (await request(...parts)).json();
}

export function openRealtime() {
  const url = new URL("v1/realtime?intent=transcription&partials=true", location.href.split("#")[0]);
  url.protocol = url.protocol.replace("http", "ws");
  const token = localStorage.getItem("token");
  return new WebSocket(url, ["realtime", ...(token ? [`openai-insecure-api-key.${token}`] : [])]);
}
