// Follows the reader's choice to the bytecode, the nodes and the assembly that belong to it.

import { codeLines, inliningChain, nearestPhaseWith, positionKey } from "./dump.js";
import { currentPhase, state, update, watch } from "./state.js";

/**
 * @typedef {object} Links
 * @property {number} [node] The one node that is meant, which this phase may not have.
 * @property {Position} [position]
 * @property {Set<number>} nodes All of this phase's nodes that belong to the choice.
 * @property {Set<number>} lines
 * @property {Set<number>} inputs Those of `node`.
 * @property {Set<number>} users Those of `node`.
 */

/** @returns {Links} */
const noLinks = () => ({ nodes: new Set(), lines: new Set(), inputs: new Set(), users: new Set() });

export let links = noLinks();

/** @param {(line: CodeLine) => boolean} wanted */
const linesWhere = (wanted) =>
  new Set(codeLines.flatMap((line, index) => (line.kind !== "label" && wanted(line) ? [index] : [])));

/** A call stands for all that was inlined at it. @param {Position} position @returns {Links} */
function linksOfPosition(position) {
  /** @param {Position | null} other */
  const within = (other) =>
    other !== null && inliningChain(other).some((at) => at.scope === position.scope && at.bci === position.bci);
  const nodes = [...currentPhase().graph.nodes.values()].filter(
    (node) => node.category !== "constant" && within(node.position),
  );
  const lines = linesWhere((line) => within(line.position));
  return { ...noLinks(), position, nodes: new Set(nodes.map((node) => node.id)), lines };
}

/** @param {number} id @returns {Links} */
function linksOfNode(id) {
  const { graph } = currentPhase();
  const node = nearestPhaseWith(id, currentPhase())?.graph.nodes.get(id);
  if (!node) return noLinks();
  const position = node.category === "constant" ? undefined : node.position;
  let lines = linesWhere((line) => line.node === id || line.block === id);
  // A node that was lowered, or folded into another's instruction, lives on in the code of its bytecode.
  if (lines.size === 0 && position && node.category !== "state") {
    lines = linesWhere((line) => line.position !== null && positionKey(line.position) === positionKey(position));
  }
  return {
    node: id,
    position,
    nodes: new Set(graph.nodes.has(id) ? [id] : []),
    lines,
    inputs: new Set(graph.nodes.get(id)?.inputs.map((input) => input.node)),
    users: new Set(graph.usersOf(id).map((use) => use.node.id)),
  };
}

/** @param {CodeLine} line @returns {Links} */
function linksOfLine({ node, block, position }) {
  const id = node ?? (position ? null : block);
  if (id !== null && currentPhase().graph.nodes.has(id)) return linksOfNode(id);
  return position ? linksOfPosition(position) : noLinks();
}

watch((changed) => {
  if (!changed("choice", "phase")) return;
  const { node, position, line } = state.choice;
  if (node !== undefined) links = linksOfNode(node);
  else if (position) links = linksOfPosition(position);
  else links = line === undefined ? noLinks() : linksOfLine(codeLines[line]);
});

/** @param {number} node */
export const chooseNode = (node) => update({ choice: { node } });

/** @param {Position} position */
export const choosePosition = (position) => update({ choice: { position } });
