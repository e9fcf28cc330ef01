// What the reader is looking at. It lives in the URL's fragment, so links, reloading and going back all work.

import { clamp } from "./collections.js";
import { codeLines, dump, lastPhase, phases, positionKey } from "./dump.js";

export const MOST_STEPS = 9;
export const TABS = ["details", "decisions", "changes", "matches"];

/** Anything that makes no sense in this dump is left at its default. @param {string} fragment @returns {State} */
function parseFragment(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  /** @param {string} name */
  const numbers = (name) => (fields.get(name)?.match(/\d+/g) ?? []).map(Number);
  const [[node], [scope, bci], [line], [steps]] = ["node", "at", "line", "steps"].map(numbers);
  /** @type {Choice} */
  let choice = {};
  if (phases.some((phase) => phase.graph.nodes.has(node))) choice = { node };
  else if (scope < dump.scopes.length && bci !== undefined) choice = { position: { scope, bci } };
  else if (line < codeLines.length) choice = { line };
  return {
    phase: (phases.find((phase) => phaseKey(phase.index) === fields.get("phase")) ?? lastPhase).index,
    choice,
    view: fields.get("view") === "sea" ? "sea" : "blocks",
    tab: TABS.find((tab) => tab === fields.get("tab")) ?? TABS[0],
    query: fields.get("query") ?? "",
    steps: clamp(steps ?? 2, 1, MOST_STEPS),
    states: fields.get("states") === "true",
    differences: fields.get("differences") !== "false",
  };
}

/** A phase's name, with its index if an earlier one has that name too. @param {number} index */
function phaseKey(index) {
  const { name } = phases[index];
  return phases.findIndex((phase) => phase.name === name) === index ? name : `${name}.${index}`;
}

/** @param {State} shown */
function fragmentFields({ phase, choice, ...rest }) {
  const at = choice.position && positionKey(choice.position);
  return Object.entries({ phase: phaseKey(phase), node: choice.node, at, line: choice.line, ...rest });
}

function printFragment() {
  const defaults = new Map(fragmentFields(parseFragment("")));
  const fields = fragmentFields(state).filter(([name, value]) => value !== defaults.get(name));
  return `#${new URLSearchParams(fields.map(([name, value]) => [name, String(value)]))}`;
}

export let state = parseFragment(location.hash);

export const currentPhase = () => phases[state.phase];

/** @typedef {(changed: (...keys: (keyof State)[]) => boolean) => void} Watcher */

/** @type {Watcher[]} */
const watchers = [];

/**
 * Calls `watcher` now, and after each update. Watchers run in the order in which they came.
 * @param {Watcher} watcher
 */
export function watch(watcher) {
  watchers.push(watcher);
  watcher(() => true);
}

/** @param {State} next */
function show(next) {
  const before = state;
  state = next;
  for (const watcher of watchers) watcher((...keys) => keys.some((key) => before[key] !== next[key]));
}

/** @param {Partial<State>} change */
export function update(change) {
  show({ ...state, ...change });
  const fragment = printFragment();
  if (change.choice && fragment !== location.hash) history.pushState(null, "", fragment);
  else history.replaceState(null, "", fragment);
}

window.addEventListener("popstate", () => show(parseFragment(location.hash)));
