// `torchcompat explain` for a pasted log. Every pattern comes from the command's own code, in `rules`.
"use strict";

const compiled = new Map();
function regex([source, flags], more = "") {
  const key = `${flags}${more}/${source}`;
  if (!compiled.has(key)) compiled.set(key, new RegExp(source, flags + more));
  return compiled.get(key);
}

const everyMatch = (pattern, text) => [...text.matchAll(regex(pattern, "g"))];

// Releases as numbers that sort: 2.6.1 is 2006001.
function releaseNumber(text) {
  const [major, minor, patch = 0] = text.split(".").map(Number);
  return major * 1e6 + minor * 1e3 + patch;
}

function compareScores(a, b) {
  const at = a.findIndex((value, index) => index < b.length && value !== b[index]);
  return at < 0 ? a.length - b.length : a[at] - b[at];
}

function clean(text, { patterns }) {
  const unescaped = (entity) =>
    entity[0] === "&" ? new DOMParser().parseFromString(`<pre>.${entity}`, "text/html").body.textContent.slice(1) : "\n";
  return text
    .replace(regex(patterns.colours, "g"), "")
    .replace(regex(patterns.lineEnds, "g"), "\n")
    .replace(regex(patterns.escapes, "g"), (_, code) => String.fromCharCode(parseInt(code, 16)))
    .replace(regex(patterns.entities, "g"), unescaped)
    .replace(regex(patterns.boxes, "g"), "")
    .normalize("NFKC")
    .replace(regex(patterns.margin, "g"), "")
    .replace(regex(patterns.prefixes, "g"), "");
}

function normalize(text, { dropped, quotes }) {
  const kept = [...text].filter((each) => !dropped.includes(each));
  return kept.map((each) => (quotes.includes(each) ? "'" : each)).join("").replaceAll("__", "");
}

const inEnglish = (text, { english }) => english.reduce((done, pair) => done.replaceAll(...pair), text);
const reworded = (text, { rewordings }) =>
  rewordings.reduce((done, [pattern, english]) => done.replace(regex(pattern, "g"), english), text);

// Gives a phrase its end back, if that was cut off.
function completed(text, phrases, { cut }) {
  for (const [phrase, least] of phrases) {
    const at = text.indexOf(phrase.slice(0, least));
    if (at < 0) continue;
    const kept = text.slice(at).split(cut)[0].slice(0, phrase.length);
    if (phrase.startsWith(kept)) text = text.slice(0, at) + phrase + text.slice(at + kept.length);
  }
  return text;
}

function releaseIn(text, { patterns }) {
  const releases = new Set();
  for (const mention of everyMatch(patterns.mention, text)) {
    const end = mention.index + mention[0].length;
    const start = Math.max(0, mention.index - 24);
    for (const found of everyMatch(patterns.version, text.slice(start, end + 4))) {
      if (start + found.index + found[0].length > end && !found.groups.about) releases.add(releaseNumber(found[2]));
    }
  }
  return releases.size === 1 ? [...releases][0] : null;
}

function hitsIn(text, anyCase, rules) {
  const lower = anyCase ? text.toLowerCase() : "";
  const patternOf = ({ pattern, holdsInAnyCase }) => (anyCase && holdsInAnyCase ? [pattern[0], "i"] : pattern);
  const hits = rules.wordings
    .filter(({ literal }) => text.includes(literal) || lower.includes(literal.toLowerCase()))
    .flatMap((wording) =>
      everyMatch(patternOf(wording), text)
        .slice(0, rules.log.mostHits)
        .map((found) => ({ wording, start: found.index, end: found.index + found[0].length })),
    );
  return [...hits, ...missingNames(text, rules)];
}

// Null where the words are source code that a traceback happens to show.
function sight(hit, text, log) {
  const before = text.slice(Math.max(0, hit.start - log.before), hit.start).split(log.start).at(-1);
  const lead = before.slice(-900);
  const last = everyMatch(log.patterns.label, lead + text.slice(hit.start, hit.end).slice(0, 40)).at(-1);
  const label = last?.[0] ?? "";
  const sinceLabel = last ? lead.slice(last.index + label.length) : lead;
  const { kind } = hit.wording;
  if (regex(log.patterns.inSource).test(sinceLabel.slice(-200))) return null;
  if (kind === "warns" && !label && hit.start > 300) return null;
  const after = text.slice(hit.start, hit.end + log.after).split(log.start)[0];
  const asLabelled = { warns: !label.endsWith("Error:"), raises: label.endsWith("Warning:") && !sinceLabel };
  const isWarning = asLabelled[kind] ?? !/^$|(Error|Exception):$/.test(label);
  return { ...hit, label: label.replace(/:$/, ""), context: before + after, isWarning };
}

function weigh({ wording, label, context }, release, rules) {
  if (wording.missing) {
    const found = historyOf(wording.missing, context, release, rules.names);
    return found && { ...found, score: [1, -1] };
  }
  if (!context.includes("orch") && regex(rules.log.patterns.otherGpuUsers).test(context)) return null;
  const { clues, needsClue, lastResort } = rules.cases[wording.case];
  const count = clues.filter((clue) => regex(clue).test(context)).length;
  if (needsClue && !count) return null;
  if (lastResort) return { case: wording.case, score: rules.log.lastResort };
  const fit = release ? wording.fits.findLast(([edge]) => releaseNumber(edge) <= release)[1] : 1;
  const hasClass = wording.classes.some((name) => label.endsWith(name));
  const score = [fit > 0, count, fit, wording.kind !== "reported", hasClass, !clues.length, wording.literal.length];
  return { case: wording.case, score: score.map(Number) };
}

// Of the cases that claim one message, keep those that its surroundings favour.
function best(sightings, release, rules) {
  const weighed = sightings.map((each) => ({ ...each, match: weigh(each, release, rules) })).filter((each) => each.match);
  const beats = (rival, one) =>
    one.start < rival.end &&
    rival.start < one.end &&
    compareScores(rival.match.score.slice(0, 2), one.match.score.slice(0, 2)) > 0;
  const matches = weighed.filter((one) => !weighed.some((rival) => beats(rival, one))).map((one) => one.match);
  matches.sort((a, b) => compareScores(b.score, a.score));
  return matches.filter((match, at) => matches.findIndex((other) => other.case === match.case) === at);
}

function explain(pasted, rules) {
  const cleaned = clean(pasted, rules.log);
  const found = searchLog(cleaned, false, rules);
  if (found.matches.length || cleaned.length > rules.log.short) return found;
  const restored = searchLog(reworded(cleaned, rules.log), true, rules);
  return restored.matches.length ? restored : found;
}

function searchLog(cleaned, isRetyped, rules) {
  const phrases = isRetyped ? rules.log.phrases : [];
  const text = completed(inEnglish(normalize(cleaned, rules.log), rules.log), phrases, rules.log);
  const release = releaseIn(cleaned, rules.log);
  const seen = hitsIn(text, isRetyped, rules).map((hit) => sight(hit, text, rules.log)).filter(Boolean);
  seen.sort((a, b) => a.start - b.start);
  const [errors, warnings] = [false, true].map((kind) =>
    best(seen.filter((each) => each.isWarning === kind), release, rules),
  );
  if (!errors.length && regex(rules.log.patterns.error).test(text)) return { matches: [], bystanders: warnings };
  const others = warnings.filter((warning) => !errors.some((error) => error.case === warning.case));
  return { matches: [...errors, ...others], bystanders: [] };
}
