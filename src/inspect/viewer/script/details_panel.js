// All that is known about the choice, or about the phase if nothing is chosen.

import { byId, counted, div, element, onClick, span, titled } from "./dom.js";
import { decisionsAt, decisionsOn, inliningChain, methodOf, nearestPhaseWith, phases, positionKey } from "./dump.js";
import { choosePosition, links } from "./links.js";
import { currentPhase, update, watch } from "./state.js";
import { badges, decisionCard, frequencyText, nodeRow, positionText, typeText } from "./text.js";

/** Longer lists are cut short, to keep the page quick. */
const MOST_ENTRIES = 200;

/**
 * @template T
 * @param {string} title @param {T[]} items @param {(item: T) => HTMLElement} draw
 */
function section(title, items, draw) {
  if (items.length === 0) return [];
  const rest = items.length > MOST_ENTRIES ? [div("row idle", `and ${items.length - MOST_ENTRIES} more`)] : [];
  return [element("h3", "", title), ...items.slice(0, MOST_ENTRIES).map(draw), ...rest];
}

/** @param {string} title @param {import("./dump.js").Graph} graph @param {number[]} ids */
function nodeSection(title, graph, ids) {
  const nodes = ids.flatMap((id) => graph.nodes.get(id) ?? []);
  return section(title, nodes, (node) => nodeRow(node, ""));
}

/** @param {string} name @param {import("./dom.js").Child[]} value */
const fact = (name, ...value) => div("fact", span("key", name), span("value", ...value));

/** @param {import("./dump.js").Phase} phase */
const phaseLink = ({ name, index }) => onClick(span("reference", name), () => update({ phase: index }));

/** @param {Position} position */
function positionSections(position) {
  return section("Bytecode", inliningChain(position), (at) => {
    const { name, descriptor, bytecode } = methodOf(at.scope);
    const mnemonic = bytecode.find(({ bci }) => bci === at.bci)?.text.split(" ")[0];
    const row = div(
      "row",
      span("line", at === position ? "" : "inlined at ", positionText(at)),
      span("aside", mnemonic),
    );
    return onClick(titled(row, name + descriptor), () => choosePosition(at));
  });
}

/** The phases that made, changed and removed a node. @param {number} id */
function lifeOf(id) {
  const events = phases.flatMap((phase) => {
    const change = phase.index === 0 && phase.graph.nodes.has(id) ? "added" : phase.changes.get(id);
    return change ? [{ change, phase }] : [];
  });
  return ["added", "changed", "removed"].flatMap((kind) => {
    const parts = events.filter(({ change }) => change === kind).flatMap(({ phase }) => [", ", phaseLink(phase)]);
    return parts.length > 0 ? [fact(`${kind} by`, ...parts.slice(1))] : [];
  });
}

/** @param {number} id */
function nodeDetails(id) {
  const phase = nearestPhaseWith(id, currentPhase());
  const node = phase?.graph.nodes.get(id);
  if (!phase || !node) return [];
  const { graph, before, changes } = phase;
  const block = graph.blocks.get(node.block ?? -1);
  const loop = block && block.loop !== null && `, in loop b${block.loop} of depth ${block.depth}`;
  const old = changes.get(id) === "changed" && before.nodes.get(id);
  const inputs = node.inputs.flatMap(({ node: input, role }) => {
    const found = graph.nodes.get(input);
    return found ? [{ node: found, role }] : [];
  });
  /** @param {{ node: IrNode, role: string }} edge */
  const edgeRow = (edge) => nodeRow(edge.node, "", span(`key role ${edge.role}`, edge.role));
  /** @param {{ node: IrNode }} edge */
  const isState = (edge) => Number(edge.node.category === "state");
  const here = links.position ? (decisionsAt.get(positionKey(links.position)) ?? []) : [];
  const decided = new Set([...(decisionsOn.get(id) ?? []), ...here.filter((decision) => decision.node === null)]);
  return [
    div("whole", node.text.trim(), ...badges(node)),
    phase !== currentPhase() && div("warning", "Not in this phase. Shown as it is after ", phaseLink(phase), "."),
    old && fact("was", old.text.trim()),
    typeText(node) && fact("type", node.type, old && old.type !== node.type && ` (was ${old.type})`),
    block && fact("block", `b${block.id} ×${frequencyText(block.frequency)}`, loop),
    ...lifeOf(id),
    ...section("Decisions", [...decided], decisionCard),
    ...section("Inputs", inputs, edgeRow),
    ...section(
      "Users",
      graph.usersOf(id).toSorted((a, b) => isState(a) - isState(b)),
      edgeRow,
    ),
    ...(block?.id === id
      ? [
          ...nodeSection("Predecessors", graph, block.predecessors),
          ...nodeSection("Successors", graph, block.successors),
        ]
      : []),
    ...(links.position ? positionSections(links.position) : []),
  ];
}

/** @param {Position} position */
function positionDetails(position) {
  return [
    div("whole", methodOf(position.scope).bytecode.find(({ bci }) => bci === position.bci)?.text),
    links.nodes.size === 0 && div("warning", "No node of this phase comes from this bytecode."),
    ...section("Decisions", decisionsAt.get(positionKey(position)) ?? [], decisionCard),
    ...nodeSection("Nodes", currentPhase().graph, [...links.nodes]),
    ...positionSections(position),
  ];
}

function phaseDetails() {
  const { name, summary, graph } = currentPhase();
  const macros = [...graph.nodes.values()].filter((node) => node.macro).map((node) => node.id);
  const loops = [...graph.blocks.values()].filter((block) => block.loop === block.id).map((block) => block.id);
  const sizes = [counted(graph.nodes.size, "node"), counted(graph.blocks.size, "block"), counted(loops.length, "loop")];
  return [
    div("whole", name),
    fact("job", summary),
    fact("leaves", sizes.join(", ")),
    div("hint", "Click a bytecode, a node or an instruction to see what belongs to it."),
    ...nodeSection("Macro nodes", graph, macros),
    ...nodeSection("Loops", graph, loops),
  ];
}

watch((changed) => {
  if (!changed("choice", "phase")) return;
  const { node, position } = links;
  const parts = node !== undefined ? nodeDetails(node) : position ? positionDetails(position) : phaseDetails();
  byId("details").replaceChildren(div("", ...parts));
  byId("details").scrollTop = 0;
});
