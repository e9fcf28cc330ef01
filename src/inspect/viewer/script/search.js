// Finds nodes of the current phase, and lines of assembly.

import { codeLines } from "./dump.js";
import { currentPhase, state, update, watch } from "./state.js";

/** @type {{ all: Choice[], nodes: Set<number>, lines: Set<number> }} */
export let matches = { all: [], nodes: new Set(), lines: new Set() };

/** Whether a text has every word of a query, in any case. @param {string} query */
export function matcherOf(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** @param {string} query */
function find(query) {
  const { graph } = currentPhase();
  /** @type {Set<number>} */
  const nodes = new Set();
  /** @type {Set<number>} */
  const lines = new Set();
  const [, sign, digits] = /^([%b]?)(\d+)$/.exec(query) ?? [];
  if (graph.nodes.has(Number(digits))) nodes.add(Number(digits));
  if (query && !sign) {
    const fits = matcherOf(query);
    const scheduled = [...graph.blocks.values()].flatMap((block) => block.nodes);
    for (const id of new Set([...scheduled, ...graph.nodes.keys()])) {
      const node = graph.nodes.get(id);
      if (node && fits(`${node.op}(${node.payload}) ${node.type} ${node.macro ? "macro" : ""}`)) nodes.add(id);
    }
    for (const [index, line] of codeLines.entries()) if (fits(line.text)) lines.add(index);
  }
  return { all: [...[...nodes].map((node) => ({ node })), ...[...lines].map((line) => ({ line }))], nodes, lines };
}

watch((changed) => {
  if (changed("query", "phase")) matches = find(state.query.trim());
});

/** The index of the match that is chosen, or -1. */
export const currentMatch = () =>
  matches.all.findIndex((match) => match.node === state.choice.node && match.line === state.choice.line);

/** @param {1 | -1} step */
export function stepMatch(step) {
  const at = currentMatch();
  const choice = matches.all.at(at < 0 ? Math.min(step, 0) : (at + step) % matches.all.length);
  if (choice) update({ choice });
}
