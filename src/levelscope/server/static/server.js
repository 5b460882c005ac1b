// Calls to the Python library. calls.py describes the messages.
import { byId, fill, h, readable } from "./dom.js";
import { banner } from "./messages.js";

const ARRAYS = {
  uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array,
};
const waiting = new Map();
let nextId = 0;
let socket;
let firstTry;
let refusal = "";
const KEY = "levelscope-key";
const NOT_DONE = "The studio's server has stopped, so that was not done.";

/** The rejection of a call that nobody wants any more. It is never shown. */
export class Stale extends Error {}

/** Sends `restored` when the server is back. */
export const connection = new EventTarget();
export const isOnline = () => socket?.readyState === WebSocket.OPEN;

/** Whatever holds work that only this page has. Closing the tab asks first. */
export const atRisk = new Set();
addEventListener("beforeunload", (event) => atRisk.size && event.preventDefault());

function decoded(_key, value) {
  if (!value?.$array) return value;
  const text = atob(value.bytes);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new ARRAYS[value.$array](bytes.buffer);
}

function receive({ data }) {
  const message = JSON.parse(data, data.includes('"$array"') ? decoded : undefined);
  const call = waiting.get(message.id);
  if (!call) return;
  if ("item" in message) {
    if (!call.progress?.done) call.progress = null;
    call.onItem(message.item);
  } else if ("progress" in message) call.progress = message.progress;
  else {
    waiting.delete(message.id);
    if ("error" in message) call.reject(Object.assign(new Error(message.error), { conflict: message.conflict }));
    else call.resolve(message.result);
  }
  showProgress();
}

function showProgress() {
  const { label = "", done, total } = [...waiting.values()].findLast((call) => call.progress)?.progress ?? {};
  byId("progress").textContent = done ? `${label}: ${readable(done)}${total ? ` of ${readable(total)}` : ""}` : label;
}

/** A call with a signal only fills a view, which asks again later. One with none is the user's act, so they are told. */
const lost = (signal) => (signal ? new Stale() : new Error(NOT_DONE));

/** While the server is away the page takes no input, as nothing could be kept. */
function showConnection() {
  for (const id of ["view", "actions"]) byId(id).inert = !isOnline();
  const work = atRisk.size ? "Keep this tab open: your latest work is not on disk yet." : "Nothing can be changed or saved.";
  const why = refusal ? `${refusal} ${work}` : `The studio's server has stopped. ${work} Start it again, and this page carries on.`;
  banner("offline", !isOnline() && why, {}, { lasting: true });
}

/** What lets this browser in, also after a restart. guard.py says why it is not a cookie. */
export const storedKey = () => localStorage.getItem(KEY) ?? "";

/** Trades a token for the key. Resolves to the server's words if it refuses. */
async function signIn(token) {
  const response = await fetch(`key?${new URLSearchParams({ token })}`, { method: "POST" }).catch(() => null);
  if (response?.ok) localStorage.setItem(KEY, await response.json());
  return response?.status === 403 ? response.text() : "";
}

async function connectFirst() {
  const token = new URLSearchParams(location.search).get("token");
  if (token) await signIn(token);
  history.replaceState(null, "", location.pathname + location.hash); // So a bookmark holds no secret.
  return connect(false);
}

function connect(isRetry) {
  socket = new WebSocket(`ws://${location.host}/calls?token=${storedKey()}`);
  socket.onmessage = receive;
  return new Promise((settled) => {
    socket.onopen = () => {
      refusal = "";
      showConnection();
      settled();
      if (isRetry) connection.dispatchEvent(new Event("restored"));
    };
    socket.onclose = async () => {
      for (const call of waiting.values()) call.reject(lost(call.signal));
      waiting.clear();
      showProgress();
      showConnection();
      settled();
      refusal = await signIn(storedKey()); // A socket does not say why it closed.
      if (refusal) showConnection();
      setTimeout(() => connect(true), 1000);
    };
  });
}

/**
 * Resolves to the result. Once `signal` aborts, nothing more arrives from this call.
 * @param {string} method
 * @param {object} params
 * @param {{ signal?: AbortSignal, onItem?: (item: any) => void }} options
 */
export async function call(method, params = {}, { signal, onItem } = {}) {
  await (firstTry ??= connectFirst());
  if (signal?.aborted || !isOnline()) throw lost(signal);
  const id = nextId++;
  socket.send(JSON.stringify({ id, method, params }));
  return new Promise((resolve, reject) => {
    waiting.set(id, { resolve, reject, onItem, signal });
    signal?.addEventListener("abort", () => {
      if (!waiting.delete(id)) return;
      socket.send(JSON.stringify({ cancel: id }));
      showProgress();
      reject(new Stale());
    }, { once: true });
  });
}

/** For a call's `catch`: a panel that was waiting for the answer says why there is none. */
export const showFailure = (panel) => (error) => {
  if (error instanceof Stale) throw error;
  fill(panel, h("p.bad", { role: "alert" }, error.message));
  throw new Stale();
};

/** Makes calls of which only the newest counts: each cancels the one before, and leaving the view cancels all. */
export class Newest {
  #current;

  constructor(signal) {
    this.signal = signal;
  }

  call(method, params, onItem) {
    this.cancel();
    this.#current = new AbortController();
    return call(method, params, { signal: AbortSignal.any([this.signal, this.#current.signal]), onItem });
  }

  cancel() {
    this.#current?.abort();
  }
}

/** Streams a call that never ends, until the view is left. It starts again when the server does. */
export function follow(method, params, signal, onItem) {
  const start = () => call(method, params, { signal, onItem });
  connection.addEventListener("restored", start, { signal });
  start();
}

/** Calls `onChange` with each new version of a file. */
export const watch = (name, signal, currentVersion, onChange) =>
  follow("files.watch", { name }, signal, ({ version }) => version !== currentVersion() && onChange(version));
