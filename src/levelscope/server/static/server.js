// Calls to the Python library. calls.py describes the messages.
import { byId, readable } from "./dom.js";
import { banner } from "./messages.js";

const ARRAYS = {
  uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array,
};
const waiting = new Map();
let nextId = 0;
let ready;

/** The rejection of a call that nobody wants any more. It is never shown. */
export class Stale extends Error {}

export const connection = new EventTarget();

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
  if ("item" in message) return call.onItem(message.item);
  if ("progress" in message) call.progress = message.progress;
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

function connect(isRetry) {
  const socket = new WebSocket(`ws://${location.host}/calls`);
  socket.onmessage = receive;
  return new Promise((resolve) => {
    socket.onopen = () => {
      banner("offline");
      resolve(socket);
      if (isRetry) connection.dispatchEvent(new Event("restored"));
    };
    socket.onclose = () => {
      banner("offline", "The studio's server has stopped. Your drafts are safe; start it again and this page carries on.");
      for (const call of waiting.values()) call.reject(new Stale());
      waiting.clear();
      ready = new Promise((later) => setTimeout(() => later(connect(true)), 1000));
      resolve(ready);
    };
  });
}

/** Resolves to the result. Once `signal` aborts, nothing more arrives from this call. */
export async function call(method, params = {}, { signal, onItem } = {}) {
  const socket = await (ready ??= connect(false));
  if (signal?.aborted) throw new Stale();
  const id = nextId++;
  socket.send(JSON.stringify({ id, method, params }));
  return new Promise((resolve, reject) => {
    waiting.set(id, { resolve, reject, onItem });
    signal?.addEventListener("abort", () => {
      if (!waiting.delete(id)) return;
      socket.send(JSON.stringify({ cancel: id }));
      showProgress();
      reject(new Stale());
    }, { once: true });
  });
}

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

/** Calls `onChange` with each new version of a file, until the view is left. */
export function watch(name, signal, currentVersion, onChange) {
  const start = () => call("files.watch", { name }, {
    signal,
    onItem: ({ version }) => version !== currentVersion() && onChange(version),
  });
  connection.addEventListener("restored", start, { signal });
  start();
}
