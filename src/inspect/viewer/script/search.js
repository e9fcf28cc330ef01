// Finds nodes of the current phase, and lines of assembly.

import { known } from "./collections.js";
import { codeLines } from "./dump.js";
import { currentPhase, state, update, watch } from "./state.js";

/** The parts of a node's line that words do not match, so that `7` finds the constant and `state` the op. */
const IDS_AND_POSITION = /(?<=^| )(\w+=)?[%b]\d+\b| @[\d:]+$/g;

/** @type {{ all: Choice[], nodes: Set<number>, lines: Set<number> }} */
const NO_MATCHES = { all: [], nodes: new Set(), lines: new Set() };

export let matches = NO_MATCHES;

/** Whether a text has every word of a query, in any case. @param {string} query */
export function matcherOf(query) {
  const words = query.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** `%7` and `b7` are only ids, and `7` is an id or a word. @param {string} query */
function parseQuery(query) {
  const [, sign, digits] = /^([%b]?)(\d+)$/.exec(query) ?? [];
  const fits = query && !sign ? matcherOf(query) : () => false;
  /** @param {IrNode} node */
  const fitsNode = ({ id, text, type, macro }) =>
    id === Number(digits) || fits(`${text.replace(IDS_AND_POSITION, "")} ${type} ${macro ? "macro" : ""}`);
  return { fits, fitsNode };
}

/** Whether the query matches a node of a graph. @param {import("./dump.js").Graph} graph */
export const hasMatch = (graph) => [...graph.nodes.values()].some(parseQuery(state.query.trim()).fitsNode);

/** Nodes come in scheduled order, then the lines. @param {string} query */
function find(query) {
  if (!query) return NO_MATCHES;
  const { graph } = currentPhase();
  const { fits, fitsNode } = parseQuery(query);
  const scheduled = [...graph.blocks.values()].flatMap((block) => block.nodes);
  const nodes = new Set([...scheduled, ...graph.nodes.keys()].filter((id) => fitsNode(known(graph.nodes, id))));
  const lines = new Set([...codeLines.keys()].filter((index) => fits(codeLines[index].text)));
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
