// Shows nodes, positions and decisions as lines of text.

import { div, onClick, span, titled } from "./dom.js";
import { decisionsOn, methodOf } from "./dump.js";
import { chooseNode, links } from "./links.js";
import { matches } from "./search.js";
import { currentPhase, state, update } from "./state.js";

/** @typedef {import("./dump.js").PhaseDecision} PhaseDecision */

/** Leaves out packages, which rarely tell two names of one compilation apart. @param {string} text */
export const withoutPackages = (text) => text.replace(/(?<![\w$.])(?:[a-z_]\w*\.)+(?=[A-Z])/g, "");

/** @param {IrNode} node */
export const payloadText = (node) => node.payload && `(${withoutPackages(node.payload)})`;

/** A node's type, or nothing if it has no value. @param {IrNode} node */
export const typeText = (node) => (node.type === "void" ? "" : node.type);

/** A node's line, without the position that the bytecode panel shows. @param {IrNode} node */
export const nodeText = (node) => withoutPackages(node.text.trim().replace(/ @[\d:]+$/, ""));

/** @param {Position} position */
export const positionText = ({ scope, bci }) => `${withoutPackages(methodOf(scope).name)} @${bci}`;

/** @param {number} frequency */
export const frequencyText = (frequency) =>
  frequency >= 1e5 || (frequency > 0 && frequency < 0.001)
    ? frequency.toExponential(0)
    : String(Number(frequency.toPrecision(frequency < 1 ? 2 : 3)));

/** A node's line, with its op in colour and a link for each node that it names. @param {IrNode} node */
export function nodeLine(node) {
  const text = nodeText(node);
  const line = span("line");
  const named = new Set([node.id, ...node.inputs.map((input) => input.node)]);
  let opSeen = false;
  for (const part of text.split(/("(?:[^"\\]|\\.)*"|[%\w$]+)/)) {
    const id = /^[%b]\d+$/.test(part) ? Number(part.slice(1)) : undefined;
    if (id !== undefined && (named.has(id) || currentPhase().graph.blocks.has(id))) {
      line.append(onClick(span(id === node.id ? "name" : "reference", part), () => chooseNode(id)));
    } else if (part === node.op && !opSeen) {
      opSeen = true;
      line.append(span(`op ${node.category}`, part));
    } else line.append(part);
  }
  return line;
}

/**
 * The words that follow a node: whether it is a macro node, and what has been decided about it.
 * @param {IrNode} node
 */
export function badgesOf(node) {
  const soFar = decisionsOn.get(node.id)?.filter((decision) => decision.phase.index <= state.phase);
  const decided = new Map(soFar?.map((decision) => [decision.what, decisionText(decision)]));
  return [
    ...(node.macro ? [{ kind: "macro", text: "macro", title: "A later phase removes or expands this node" }] : []),
    ...[...decided].map(([text, title]) => ({ kind: "decided", text, title })),
  ];
}

/** @param {IrNode} node */
export const badges = (node) =>
  badgesOf(node).map(({ kind, text, title }) => titled(span(`badge ${kind}`, text), title));

/** @param {IrNode} node @param {string} className @param {import("./dom.js").Child[]} before */
export function nodeRow(node, className, ...before) {
  const row = div(`row node ${className}`, ...before, nodeLine(node), ...badges(node));
  row.dataset.node = String(node.id);
  return onClick(titled(row, `${node.text}\n${typeText(node)}`), () => chooseNode(node.id));
}

/** How the current phase changed a node, if differences are shown. @param {number} id */
export const changeOf = (id) => (state.differences && currentPhase().changes.get(id)) || "";

/** The classes that tell how a node relates to the choice and the search. @param {number} id */
export function nodeMarks(id) {
  const found = matches.nodes.has(id) ? " match" : "";
  if (links.node === id) return `chosen${found}`;
  if (links.nodes.has(id)) return `linked${found}`;
  if (links.inputs.has(id)) return `input${found}`;
  return (links.users.has(id) ? "user" : "") + found;
}

/** @param {PhaseDecision} decision */
export const decisionText = ({ what, subject, reason, phase }) =>
  `${what}${subject ? ` ${subject}` : ""}: ${reason} (${phase.name})`;

/** Refusals stand out, since they are what a reader looks for. @param {Decision} decision */
export const verdict = ({ what }) => span(`verdict ${/^(not|kept|trapped)\b/.test(what) ? "refused" : "done"}`, what);

/** Goes to the phase that made a decision, and to its node or else its bytecode. @param {PhaseDecision} decision */
export function chooseDecision({ node, position, phase }) {
  const shown = node !== null && (phase.graph.nodes.has(node) || phase.before.nodes.has(node));
  update({ phase: phase.index, choice: shown ? { node } : { position } });
}

/** @param {PhaseDecision} decision */
export function decisionCard(decision) {
  const about = decision.subject ? withoutPackages(decision.subject) : positionText(decision.position);
  const card = div(
    "decision",
    div("row", verdict(decision), span("line", about)),
    div("reason", `${decision.reason} · ${decision.phase.name}`),
  );
  titled(card, `${decisionText(decision)}\nat ${positionText(decision.position)}`);
  return onClick(card, () => chooseDecision(decision));
}
