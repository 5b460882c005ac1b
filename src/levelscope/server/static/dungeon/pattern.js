// The box in which a pattern is typed, with ready arcs, the words that it knows, and completion.
import { button, capital, fill, h, quiet, select } from "../dom.js";

const MOST_SUGGESTIONS = 5;

/** The moods that a pattern names, itself or through an arc. */
export function moodsIn(pattern, { arcs, moods }) {
  const typed = pattern.toLowerCase(), steps = Object.keys(arcs).filter((arc) => typed.includes(arc)).map((arc) => arcs[arc]);
  const words = `${typed} ${steps}`.split(/[^a-z]+/);
  return moods.filter(({ names }) => names.some((name) => words.includes(name)));
}

const meaningsOf = (moods) => moods.map(({ name, meaning }) => h("p.quiet", {}, h("b", {}, capital(name)), ` is when ${meaning}.`));

export function patternBox(value, { arcs, feelings, moods }) {
  const words = {
    "Feelings": [...feelings, "health", "ghosts in view", "coins", "kills"],
    "What they do": ["rises", "falls", "is steady", "does not fall", "never falls"],
    "Moods": moods.map(({ name }) => name),
    "Events": ["health is low", "a ghost appears", "a coin appears", "a heart appears", "the goal appears"],
    "How long and where": ["for 3s", "over 5s", "in room 2", "at first", "at the end", "throughout"],
    "Joining": ["and", "or", "then", "later", "within 4s", "before"],
  };
  const input = h("textarea", { rows: 2, value, placeholder: "tension for 2s, later joy for 2s", spellcheck: false, "aria-label": "Pattern" });
  const suggestions = h("div.chips", { id: "suggestions" });
  const meanings = h("div.list", { id: "meanings" });
  const explain = () => fill(meanings, meaningsOf(moodsIn(input.value, { arcs, moods })));
  explain();
  input.addEventListener("input", explain);
  const begun = () => input.value.slice(0, input.selectionStart).match(/[a-z]*$/i)[0];
  const put = (text, from, to) => {
    input.focus();
    input.setRangeText(text, from, to, "end");
    input.dispatchEvent(new Event("input"));
  };
  const complete = (phrase) => put(`${phrase} `, input.selectionStart - begun().length, input.selectionEnd);
  const add = (phrase) => put(`${begun() || /\S$/.test(input.value.slice(0, input.selectionStart)) ? " " : ""}${phrase} `, input.selectionStart, input.selectionEnd);
  // The box keeps the focus, and so its caret.
  const chip = (phrase, act) => button(phrase, () => act(phrase), { onmousedown: (event) => event.preventDefault() });
  input.addEventListener("input", () => {
    const start = begun().toLowerCase(), known = [...Object.values(words).flat(), ...Object.keys(arcs)];
    const fitting = start.length > 1 && !known.includes(start) ? known.filter((phrase) => phrase.startsWith(start)) : [];
    fill(suggestions, fitting.slice(0, MOST_SUGGESTIONS).map((phrase) => chip(phrase, complete)), fitting.length > 0 && h("kbd", {}, "Tab"));
  });
  input.onkeydown = (event) => {
    if (event.key !== "Tab" || event.shiftKey || !suggestions.firstChild) return;
    event.preventDefault();
    suggestions.firstChild.click();
  };
  const ready = select([["", "Start from a ready arc…"], ...Object.entries(arcs).map(([name, pattern]) => [pattern, name])], "", (pattern) => {
    put(pattern, 0, input.value.length);
    ready.value = "";
  });
  ready.setAttribute("aria-label", "Ready arc");
  const glossary = h("details", { id: "words" }, h("summary", {}, "The words it knows"), h("div.list", {},
    Object.entries(words).map(([title, phrases]) => [quiet(title), h("div.chips", {}, phrases.map((phrase) => chip(phrase, add)))]),
    quiet("Arousal is how excited a player is, and pleasure is how good they feel."), meaningsOf(moods)));
  return { input, elements: [input, suggestions], meanings, help: [ready, glossary], replace: (pattern) => put(pattern, 0, input.value.length) };
}
