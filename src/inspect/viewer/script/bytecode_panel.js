// The bytecode as a tree: below a call stand the decisions about it and the bytecode that was inlined there.

import { addTo } from "./collections.js";
import { byId, div, onClick, span, titled } from "./dom.js";
import { decisionsAt, dump, inliningChain, methodOf, positionKey } from "./dump.js";
import { choosePosition, links } from "./links.js";
import { List } from "./list.js";
import { currentPhase, state, watch } from "./state.js";
import { chooseDecision, decisionText, verdict, withoutPackages } from "./text.js";

/** @typedef {{ depth: number, key?: string, draw: () => HTMLElement }} TreeRow */

/** @type {Map<string, number[]>} */
const inlinedAt = new Map();
for (const [scope, { caller }] of dump.scopes.entries()) if (caller) addTo(inlinedAt, positionKey(caller), scope);

const openScopes = new Set([0]);
/** The positions that have a node in the current phase, themselves or in what is inlined there. @type {Set<string>} */
let livePositions = new Set();

const bytecodeList = new List(byId("bytecode"), (/** @type {TreeRow} */ { depth, draw }) => {
  const row = draw();
  row.style.setProperty("--depth", String(depth));
  return row;
});

/** @param {Position} position @param {string} text */
function instructionRow(position, text) {
  const key = positionKey(position);
  const linked = links.position && positionKey(links.position) === key;
  const related = state.choice.position ? "chosen" : "linked";
  const marks = `${linked ? related : ""} ${livePositions.has(key) ? "" : "idle"}`;
  const row = div(`row ${marks}`, span("gutter", String(position.bci)), span("line", withoutPackages(text)));
  row.dataset.position = key;
  return onClick(titled(row, text), () => choosePosition(position));
}

/** @param {import("./dump.js").PhaseDecision} decision @param {number} count */
function decisionRow(decision, count) {
  const reason = span("line reason", count > 1 ? `×${count} ` : "", decision.reason);
  const row = div("row decided", span("gutter"), verdict(decision), reason);
  return onClick(titled(row, decisionText(decision)), () => chooseDecision(decision));
}

/** @param {number} scope */
function scopeRow(scope) {
  const { name, descriptor } = methodOf(scope);
  const row = div("row scope", span("gutter", openScopes.has(scope) ? "▾" : "▸"), span("line", withoutPackages(name)));
  return onClick(titled(row, name + descriptor), () => {
    if (!openScopes.delete(scope)) openScopes.add(scope);
    bytecodeList.show(treeRows());
  });
}

/**
 * The rows of one scope. Those of an inlined scope that is open are left as its number.
 * @param {number} scope @param {number} depth
 */
function rowsOfScope(scope, depth) {
  /** @type {(TreeRow | { depth: number, scope: number })[]} */
  const rows = [];
  for (const { bci, text } of methodOf(scope).bytecode) {
    const key = positionKey({ scope, bci });
    rows.push({ depth, key, draw: () => instructionRow({ scope, bci }, text) });
    /** @type {Map<string, import("./dump.js").PhaseDecision[]>} */
    const alike = new Map();
    for (const decision of decisionsAt.get(key) ?? []) addTo(alike, decisionText(decision), decision);
    for (const group of alike.values()) rows.push({ depth, draw: () => decisionRow(group[0], group.length) });
    for (const callee of inlinedAt.get(key) ?? []) {
      rows.push({ depth, draw: () => scopeRow(callee) });
      if (openScopes.has(callee)) rows.push({ depth: depth + 1, scope: callee });
    }
  }
  return rows;
}

function treeRows() {
  const rows = [];
  const pending = dump.scopes.length > 0 ? rowsOfScope(0, 0).reverse() : [];
  for (let row = pending.pop(); row; row = pending.pop()) {
    if ("draw" in row) rows.push(row);
    else for (const inner of rowsOfScope(row.scope, row.depth).reverse()) pending.push(inner);
  }
  return rows;
}

watch((changed) => {
  if (!changed("choice", "phase")) return;
  if (changed("phase")) {
    const nodes = [...currentPhase().graph.nodes.values()].filter((node) => node.category !== "constant");
    livePositions = new Set(nodes.flatMap((node) => inliningChain(node.position).map(positionKey)));
  }
  const { position } = links;
  for (const { scope } of position ? inliningChain(position) : []) openScopes.add(scope);
  bytecodeList.show(treeRows());
  if (position) bytecodeList.reveal([bytecodeList.items.findIndex((row) => row.key === positionKey(position))]);
});
