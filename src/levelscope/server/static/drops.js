// Files that are dropped together, such as a .gltf and its .bin, are all copied in, and the level among them opens.
import { go, recall } from "./address.js";
import { h, quiet } from "./dom.js";
import { ask, toast } from "./messages.js";
import { call, storedKey } from "./server.js";

const [UPDATE, KEEP_BOTH] = ["Update the level", "Keep both"];

async function digestOf(file) {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function upload(file, folder, replace) {
  const response = await fetch(`upload?${new URLSearchParams({ name: file.name, folder, replace, token: storedKey() })}`, { method: "PUT", body: file });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error);
  return answer.name;
}

export async function openDropped(files) {
  if (!files.length) return;
  const described = [], names = [];
  for (const file of files) {
    await call("drops.require_size", { name: file.name, size: file.size });
    described.push([file.name, await digestOf(file)]);
  }
  const { folder, differing, apart } = await call("drops.plan", { files: described, beside: recall("open") });
  const answer = differing.length && await ask("You have another version of this", [
    h("p", {}, `What you dropped differs from ${differing.join(", ")}.`),
    quiet("An update keeps the level's tags, start and end, and puts the old files in .levelscope/replaced. Keeping both makes a separate level, with none of those."),
  ], [UPDATE, KEEP_BOTH, "Cancel"]);
  if (answer === null) return;
  for (const file of files) names.push(await upload(file, answer === KEEP_BOTH ? apart : folder, answer === UPDATE));
  const kinds = await Promise.all(names.map((name) => call("files.kind", { name }).catch(() => null)));
  const level = names[kinds.findIndex(Boolean)];
  if (answer === UPDATE) toast(`Updated ${differing.join(", ")}`);
  if (level && level === recall("open")?.replace(/#\d+$/, "")) go();
  else if (level || answer !== UPDATE) go({ open: level ?? names[0] });
}
