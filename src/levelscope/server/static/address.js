// The view lives in the URL, so that a reload or a bookmark comes back to it.

const parameters = () => new URLSearchParams(location.hash.slice(1));

export const recall = (key) => parameters().get(key);
export const recallNumbers = (key) => {
  const numbers = recall(key)?.split(",").map(Number);
  return numbers?.every(Number.isFinite) ? numbers : undefined;
};
export const linkTo = (values) => `#${new URLSearchParams(values)}`;

/** Open the view with these values, even if it is the present one. With none, open the present one again. */
export function go(values) {
  if (values && linkTo(values) !== (location.hash || "#")) location.hash = linkTo(values);
  else dispatchEvent(new Event("hashchange"));
}

export function remember(values, decimals = 2) {
  const all = parameters();
  for (const [key, value] of Object.entries(values)) {
    if (value === null || value === "") all.delete(key);
    else all.set(key, Array.isArray(value) ? value.map((part) => +part.toFixed(decimals)).join(",") : value);
  }
  const link = `#${all.toString().replaceAll("%2C", ",")}`;
  if (link !== location.hash) history.replaceState(null, "", link); // It takes long enough to delay a stroke's verdict.
}
