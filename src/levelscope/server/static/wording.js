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
  [/ \(see --blocks\)| `layout --cell` takes finer ones\.|; `levelscope info` gives the level's bounds| Pick another as \S.*$/g, ""],
  [/\. To go on without such chunks, use --skip-damaged/g, ". Only the command line can go on without such chunks"],
  [/Give your player's --jump-height and --jump-distance/g, "Set your player's “Jump up” and “Jump across”"],
  [/, add a link in the side file, or use --partial to explore the reachable part/g, ", or add a link in the side file"],
  [/`access` lists them/g, "“Unreachable places” lists them"],
  [/(nothing in (?:the map|it) is solid\.) .*?as solid = \["NAME"\]; its layers.*?(\. If it truly|\.$|$)/gs, "$1 Tick its walls under “Solid layers”$2"],
  [/--jump-height (\S+) --jump-distance ([\d.]*\d)/g, "it Jump up $1 and Jump across $2"],
  [/(?:--(?:height|body-radius|climb) [\d.]*\d(?: (?=--))?)+/g, (flags) =>
    `${flags.replace("body-radius", "radius").replace("climb", "step").slice(2).split(" --").map((flag) => flag.replace(" ", " = ")).join(", ")} under [body] in the side file`],
];

export const inStudioWords = (text) => ADVICE.reduce((words, [pattern, studio]) => words.replace(pattern, studio), text);
