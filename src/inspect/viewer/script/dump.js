// The embedded dump, with the indexes that the views need.

import { addTo } from "./collections.js";
import { byId } from "./dom.js";

/** @type {Dump} */
export const dump = JSON.parse(byId("dump").textContent);

export class Graph {
  /** @type {Map<number, { node: IrNode, role: string }[]> | undefined} */
  #users;

  /** @param {Dump["graphs"][number]} data */
  constructor(data) {
    this.nodes = new Map(data.nodes.map((node) => [node.id, node]));
    this.blocks = new Map(data.blocks.map((block) => [block.id, block]));
  }

  /** @param {number} id */
  usersOf(id) {
    if (!this.#users) {
      this.#users = new Map();
      for (const node of this.nodes.values()) {
        for (const input of node.inputs) addTo(this.#users, input.node, { node, role: input.role });
      }
    }
    return this.#users.get(id) ?? [];
  }

  /** The ids of a node's inputs and users. @param {IrNode} node */
  neighboursOf(node) {
    return [...node.inputs.map((input) => input.node), ...this.usersOf(node.id).map((use) => use.node.id)];
  }

  /** What IR text calls a node. @param {number} id */
  nameOf(id) {
    return `${this.blocks.has(id) ? "b" : "%"}${id}`;
  }
}

/**
 * The nodes whose lines of IR text differ, and how. A `Const` has no line.
 * @param {Graph} before @param {Graph} after
 */
function compare(before, after) {
  /** @type {Map<number, "added" | "removed" | "changed">} */
  const changes = new Map();
  if (before === after) return changes;
  for (const node of after.nodes.values()) {
    const old = before.nodes.get(node.id);
    if (node.op !== "Const" && old?.text !== node.text) changes.set(node.id, old ? "changed" : "added");
  }
  for (const { id, op } of before.nodes.values())
    if (op !== "Const" && !after.nodes.has(id)) changes.set(id, "removed");
  return changes;
}

const graphs = dump.graphs.map((data) => new Graph(data));

/** The phases. A compilation that gave up before it had a graph gets an empty one. */
export const phases = dump.phases.map((phase, index) => {
  const [before, graph] = [dump.phases[index - 1] ?? phase, phase].map((each) => graphs[each.graph]);
  return { ...phase, index, before, graph, changes: compare(before, graph) };
});
if (phases.length === 0) {
  const graph = new Graph({ nodes: [], blocks: [] });
  phases.push({ name: "no graph", summary: "", decisions: [], index: 0, before: graph, graph, changes: new Map() });
}

export const lastPhase = phases[phases.length - 1];
export const codeLines = dump.code?.lines ?? [];
export const decisions = phases.flatMap((phase) => phase.decisions.map((decision) => ({ ...decision, phase })));

/** @typedef {typeof lastPhase} Phase */
/** @typedef {typeof decisions[number]} PhaseDecision */

/** @type {Map<string, PhaseDecision[]>} */
export const decisionsAt = new Map();
/** @type {Map<number, PhaseDecision[]>} */
export const decisionsOn = new Map();
for (const decision of decisions) {
  addTo(decisionsAt, positionKey(decision.position), decision);
  if (decision.node !== null) addTo(decisionsOn, decision.node, decision);
}

/** @param {Position} position */
export function positionKey(position) {
  return `${position.scope}:${position.bci}`;
}

/** @param {number} scope */
export const methodOf = (scope) => dump.methods[dump.scopes[scope].method];

/** A position, and then the call sites that it is inlined at. @param {Position} position */
export function inliningChain(position) {
  const chain = [];
  for (let at = /** @type {Position | null} */ (position); at; at = dump.scopes[at.scope].caller) chain.push(at);
  return chain;
}

/** The phases whose graphs have a node. @param {number} id */
export const phasesWith = (id) => phases.filter((phase) => phase.graph.nodes.has(id));

/** The phase nearest to `near` whose graph has a node. @param {number} id @param {Phase} near */
export function nearestPhaseWith(id, near) {
  const having = phasesWith(id);
  return having.find((phase) => phase.index >= near.index) ?? having.at(-1);
}
