// The picture of the nodes within a few edges of the choice.

import { clamp, known } from "./collections.js";
import { counted, div, onClick, span, titled } from "./dom.js";
import { nearestPhaseWith } from "./dump.js";
import { chooseNode, links } from "./links.js";
import { ROW_HEIGHT } from "./list.js";
import { layOutSea } from "./sea_layout.js";
import { edgeShape, pointText, textWidth } from "./shapes.js";
import { currentPhase, state } from "./state.js";
import { badges, badgesOf, changeOf, nodeMarks, payloadText, typeText, withoutPackages } from "./text.js";

const MOST_NODES = 150;
/** A node with more users than this brings them in only if it is chosen or opened. */
const MOST_USERS = 4;
const WIDEST_LABEL = 34;

/** The nodes to start from. For one that this phase does not have, those are its neighbours from when it was there. */
function seeds() {
  const { graph } = currentPhase();
  if (links.nodes.size > 0) return [...links.nodes];
  const then = links.node === undefined ? undefined : nearestPhaseWith(links.node, currentPhase())?.graph;
  const gone = then?.nodes.get(links.node ?? -1);
  const left = then && gone ? then.neighboursOf(gone).filter((id) => graph.nodes.has(id)) : [];
  return left.length > 0 ? left : [...graph.nodes.keys()].slice(0, 1);
}

/** Whether a node is drawn when an edge leads to it. Constants are drawn at each user instead. @param {IrNode} node */
const followed = (node) => node.category !== "constant" && (state.states || node.category !== "state");

/** @param {Set<number>} opened */
function neighbourhood(opened) {
  const { graph } = currentPhase();
  const first = seeds().filter((id) => id === links.node || followed(known(graph.nodes, id)));
  const distances = new Map((first.length > 0 ? first : seeds()).slice(0, MOST_NODES).map((id) => [id, 0]));
  let cut = first.length > MOST_NODES;
  for (const [id, distance] of distances) {
    if (distance >= state.steps && !opened.has(id)) continue;
    const node = known(graph.nodes, id);
    const crowded = distance > 0 && !opened.has(id) && graph.usersOf(id).length > MOST_USERS;
    for (const next of crowded ? node.inputs.map((input) => input.node) : graph.neighboursOf(node)) {
      const other = graph.nodes.get(next);
      if (!other || !followed(other) || distances.has(next)) continue;
      if (distances.size < MOST_NODES) distances.set(next, distance + 1);
      else cut = true;
    }
  }
  return { nodes: [...distances.keys()].sort((a, b) => a - b).map((id) => known(graph.nodes, id)), cut };
}

/**
 * Whether an input comes round a loop: the last one of a `Loop` or of its phi.
 * @param {IrNode} node @param {number} at
 */
function comesRound(node, at) {
  const owner = node.op === "Phi" ? currentPhase().graph.nodes.get(node.inputs[0]?.node) : node;
  return owner?.op === "Loop" && (at === node.inputs.length - 1 || node.inputs[at].role === "state");
}

/** @param {Point[]} points */
function curvedOutline(points) {
  const steps = points.map((point, index) => {
    if (index % 2 === 0) return `${index === 0 ? "M" : "L"}${pointText(point)}`;
    const before = points[index - 1];
    const y = (before.y + point.y) / 2;
    return `C${before.x} ${y} ${point.x} ${y} ${pointText(point)}`;
  });
  return steps.join(" ");
}

/** @param {IrNode} node @param {number} hidden how many neighbours are not drawn @param {() => void} open */
function card(node, hidden, open) {
  const name = currentPhase().graph.nameOf(node.id);
  const type = withoutPackages(typeText(node));
  const more = hidden > 0 ? `+${hidden}` : "";
  const extras = [more, ...badgesOf(node).map((badge) => badge.text)].filter(Boolean);
  const columns = Math.max(
    name.length + 1 + node.op.length + payloadText(node).length,
    type.length + extras.join("  ").length + 3,
  );
  const draw = () => {
    const opener = more && onClick(titled(span("badge more", more), `Show ${counted(hidden, "more neighbour")}`), open);
    const drawn = div(
      `card node ${node.category} ${node.fixed ? "fixed" : ""} ${changeOf(node.id)}`,
      div("row", span("line", span("name", name), " ", span(`op ${node.category}`, node.op), payloadText(node))),
      div("row", span("line type", type), ...badges(node), opener),
    );
    drawn.dataset.node = String(node.id);
    return onClick(titled(drawn, `${node.text}\n${typeText(node)}`), () => chooseNode(node.id));
  };
  const height = (type || extras.length > 0 ? 2 : 1) * ROW_HEIGHT + 4;
  return { node, width: textWidth(clamp(columns, 6, WIDEST_LABEL)) + 16, height, draw };
}

/** @param {IrNode} node */
function constantCard(node) {
  const label = withoutPackages(node.payload) || node.op;
  const draw = () =>
    onClick(titled(div("card constant", div("row", span("line", label))), node.text), () => chooseNode(node.id));
  return { node, width: textWidth(Math.min(label.length, WIDEST_LABEL)) + 16, height: ROW_HEIGHT + 2, draw };
}

/**
 * @param {Set<number>} opened nodes whose neighbours are all wanted
 * @param {(id: number) => void} open
 * @returns {Picture}
 */
export function seaPicture(opened, open) {
  const { graph } = currentPhase();
  const { nodes, cut } = neighbourhood(opened);
  const indexes = new Map(nodes.map((node, index) => [node.id, index]));
  const cards = nodes.map((node) => {
    const others = [...new Set(graph.neighboursOf(node))].flatMap((id) => graph.nodes.get(id) ?? []);
    return card(node, others.filter((other) => followed(other) && !indexes.has(other.id)).length, () => open(node.id));
  });
  const arcs = nodes.flatMap((node, to) =>
    node.inputs.flatMap(({ node: id, role }, at) => {
      const input = graph.nodes.get(id);
      const repeated = input?.category === "constant" && !indexes.has(id) && cards.length < 2 * MOST_NODES;
      const from = repeated ? cards.push(constantCard(input)) - 1 : indexes.get(id);
      if (from === undefined || from === to) return [];
      return [{ from, to, role, port: (at + 1) / (node.inputs.length + 1), back: !repeated && comesRound(node, at) }];
    }),
  );
  const layout = layOutSea(cards, arcs);

  /** @type {Shape[]} */
  const shapes = cards.map(({ node, draw }, index) => {
    const { x, y, width, height } = layout.nodes[index];
    return { x, y, width, height, layer: "boxes", tone: "cool", draw, marks: () => nodeMarks(node.id) };
  });
  for (const [index, { from, to, role }] of arcs.entries()) {
    const curve = layout.curves[index];
    shapes.push(
      edgeShape(
        curve,
        curvedOutline(curve),
        `role ${role}`,
        [cards[from].node.id, cards[to].node.id],
        () => links.node,
      ),
    );
  }
  const notices = [
    links.nodes.size === 0 &&
      (links.node === undefined
        ? "Choose a node to see what is around it."
        : "This phase does not have the chosen node."),
    cut && `Only the nearest ${MOST_NODES} nodes are drawn.`,
  ];
  const places = new Map(nodes.map((node, index) => [node.id, layout.nodes[index]]));
  return { width: layout.width, height: layout.height, shapes, places, notice: notices.filter(Boolean).join(" ") };
}
