// Chooses and orders the rows, and keeps that choice in the page's address.
"use strict";
const LONGEST_IN_ADDRESS = 4000;
const element = (id) => document.getElementById(id);
const controls = ["search", "from", "to", "topic", "kind"].map(element).filter(Boolean);
const chosen = (name) => element(name)?.value.trim() ?? "";
const textOf = (row, selector) =>
  [...row.querySelectorAll(selector)].map((each) => each.textContent).join(" ").toLowerCase();
const rows = [...document.querySelectorAll(".row")].map((row) => ({
  element: row,
  name: textOf(row, ".name"),
  text: textOf(row, ".name, .summary, .fix, pre, dd:has(a)"),
  states: [...row.querySelectorAll("[data-state]")].map((each) => each.dataset.state),
}));
let rules = null; // only the atlas has them

// Each of these gives a Map from the id of a row to what should be said above it, best first.

function withWords(search) {
  const phrase = search.toLowerCase();
  const words = phrase.split(/\s+/);
  const rank = ({ element, name, text }) => {
    if (element.id === phrase) return 0;
    if (name.split(/[^\w]+/).includes(phrase)) return 1;
    if (words.every((word) => name.includes(word))) return 2;
    return text.includes(phrase) ? 3 : null;
  };
  const found = rows.filter((row) => rank(row) !== null).sort((a, b) => rank(a) - rank(b));
  return new Map(found.map((row) => [row.element.id, ""]));
}

function explaining(matches, first, further) {
  const words = ({ detail, replacement }, at) =>
    [at ? further : first, detail && `${detail}.`, replacement].filter(Boolean).join(" ");
  return new Map(matches.map((match, at) => [match.case, words(match, at)]));
}

function changing(from, to) {
  const [old, next] = [from, to].map((series) => rules.releases.indexOf(series));
  const found = rules.changes.filter((change) => change.from.includes(old) && change.to.includes(next));
  const words = ({ kind, since, detail }) => `${rules.kinds[kind]}${since ? ` in ${since}` : ""}: ${detail}`;
  return new Map(found.sort((a, b) => a.kind - b.kind).map((change) => [change.case, words(change)]));
}

function searched(search) {
  const { matches, bystanders } = rules ? explain(search, rules) : { matches: [], bystanders: [] };
  if (matches.length) return [explaining(matches, "Best match.", "Also possible, or also in the log."), true];
  const aside = "A known warning, which does not explain the error.";
  if (bystanders.length) return [explaining(bystanders, aside, aside), false];
  const found = withWords(search);
  return [found, found.size > 0];
}

function show() {
  const [search, from, to, topic, kind] = ["search", "from", "to", "topic", "kind"].map(chosen);
  const [found, isKnown] = search ? searched(element("search").value) : [null, true];
  const answers = [found, from && to && changing(from, to)].filter(Boolean);
  const byId = new Map(rows.map((row) => [row.element.id, row]));
  const shown = [...(answers[0] ?? byId).keys()]
    .map((id) => byId.get(id))
    .filter((row) => row && answers.every((each) => each.has(row.element.id)))
    .filter((row) => (!topic || row.element.dataset.topic === topic) && (!kind || row.states.includes(kind)));
  rows.forEach((row) => (row.element.hidden = true));
  shown.forEach(({ element: row }, at) => {
    row.hidden = false;
    const answer = row.querySelector(".answer");
    if (answer) answer.textContent = answers.map((each) => each.get(row.id)).join(" ").trim();
    const there = element("rows").children[at];
    if (there !== row) there.before(row); // a row that need not move keeps its focus
  });
  const between = from && to ? ` change from ${from} to ${to}` : "";
  const waiting = !from !== !to ? ". Choose the other release too." : "";
  element("count").textContent = `${shown.length} of ${rows.length}${between}${waiting}`;
  if (rules) element("unknown").hidden = isKnown;
}

function remember() {
  const state = Object.fromEntries(controls.filter((each) => each.value).map((each) => [each.id, each.value]));
  const ends = Object.entries(state).map(([name, value]) => [name, value.slice(-LONGEST_IN_ADDRESS)]);
  history.replaceState(state, "", `#${new URLSearchParams(ends)}`);
}

function recall() {
  const address = location.hash.slice(1);
  const state = history.state ?? Object.fromEntries(new URLSearchParams(address));
  controls.forEach((each) => (each.value = state[each.id] ?? ""));
  show();
  const linked = rows.find((row) => row.element.id === address)?.element;
  if (linked) {
    linked.open = true;
    linked.querySelector("summary").focus({ preventScroll: true });
    linked.scrollIntoView();
  }
}

async function readRules() {
  const bytes = Uint8Array.from(atob(element("rules").textContent), (each) => each.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function start() {
  if (element("rules")) rules = await readRules();
  const update = () => {
    show();
    remember();
  };
  element("filters").addEventListener("input", update);
  element("filters").addEventListener("change", (event) => event.target.matches("select") && update());
  element("filters").addEventListener("submit", (event) => event.preventDefault());
  element("clear").addEventListener("click", () => {
    controls.forEach((each) => (each.value = ""));
    update();
  });
  addEventListener("popstate", recall);
  // Something may have been typed while the rules were being read.
  (controls.some((each) => each.value) ? update : recall)();
  document.body.dataset.ready = "true";
}

start();
