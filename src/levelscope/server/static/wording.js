// The library's advice names options of the command line. Here it names the studio's controls, or the side file's keys.

const ADVICE = [
  [/See --(start|end)\./g, (_, name) => `Set it with the ${name === "end" ? "End" : "Start"} tool.`],
  [/give one with --end/g, "set one with the End tool"],
  [/ See --(time-limit|runs)\./g, ""],
  [/See --view\./g, "“Seen from” changes that."],
  [/Give --view side or --view above/g, "Choose one under “Seen from”"],
  [/--floor gives/g, "“Put a floor under it” gives"],
  [/(?<=\s)--scale\b/g, "Scale"],
  [/(?<=\s)--up ([yz])\b/g, "Up axis $1"],
  [/Only --area/g, "Only the area"],
  [/with --area/g, "with “area” in the side file"],
  [/ \(see --blocks\)/g, ""],
  [/--jump-height (\S+) --jump-distance ([\d.]*\d)/g, "it Jump up $1 and Jump across $2"],
  [/(?:--(?:height|body-radius|climb) [\d.]*\d(?: (?=--))?)+/g, (flags) =>
    `${flags.replace("body-radius", "radius").replace("climb", "step").slice(2).split(" --").map((flag) => flag.replace(" ", " = ")).join(", ")} under [body] in the side file`],
];

export const inStudioWords = (text) => ADVICE.reduce((words, [pattern, studio]) => words.replace(pattern, studio), text);
