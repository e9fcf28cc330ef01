// The picture of a phase's blocks, each with its nodes in scheduled order.

import { layOutBlocks } from "./block_layout.js";
import { addTo, clamp, known, largest } from "./collections.js";
import { div, onClick, span, titled } from "./dom.js";
import { chooseNode, links } from "./links.js";
import { ROW_HEIGHT } from "./list.js";
import { edgeShape, pointText, textWidth } from "./shapes.js";
import { currentPhase, state } from "./state.js";
import { badgesOf, changeOf, frequencyText, nodeMarks, nodeRow, nodeText } from "./text.js";

const MOST_COLUMNS = 72;
const FREQUENCY_COLUMNS = 8;
const CORNER_RADIUS = 6;

/** By how often a block runs. A rare path is cold even in a hot loop. @param {Block} block */
function heatOf({ frequency, loop }) {
  const header = currentPhase().graph.blocks.get(loop ?? -1);
  if (frequency < 0.01 * Math.max(1, header?.frequency ?? 1)) return "cold";
  if (frequency < 0.4) return "cool";
  return frequency <= 1.5 ? "warm" : "hot";
}

/** The nodes that the phase removed, by the surviving node that they followed. */
function removedAfter() {
  const { before, graph } = currentPhase();
  /** @type {Map<number, IrNode[]>} */
  const removed = new Map();
  for (const block of state.differences ? before.blocks.values() : []) {
    let survivor;
    for (const id of block.nodes) {
      const now = graph.nodes.get(id);
      if (!now && survivor !== undefined) addTo(removed, survivor, known(before.nodes, id));
      else if (now && (now.fixed || now.block === block.id)) survivor = id;
    }
  }
  return removed;
}

/** @param {IrNode} node @param {number} index */
const columnsOf = (node, index) =>
  badgesOf(node).reduce((sum, badge) => sum + badge.text.length + 2, nodeText(node).length) +
  (index === 0 ? FREQUENCY_COLUMNS : 0);

/** A line through some corners, rounded at each. @param {Point[]} points */
function roundedOutline(points) {
  /** @param {Point} corner @param {Point} other */
  const towards = (corner, other) => {
    const [x, y] = [other.x - corner.x, other.y - corner.y].map((gap) => clamp(gap / 2, -CORNER_RADIUS, CORNER_RADIUS));
    return pointText({ x: corner.x + x, y: corner.y + y });
  };
  const steps = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${pointText(point)}`;
    return `L${towards(point, before)} Q${pointText(point)} ${towards(point, after)}`;
  });
  return steps.join(" ");
}

/** @returns {Picture} */
export function blockPicture() {
  const { graph } = currentPhase();
  const broken = graph.blocks.size === 0 && graph.nodes.size > 0;
  /** @type {Block[]} */
  const blocks = broken
    ? [{ id: -1, frequency: 1, loop: null, depth: 0, predecessors: [], successors: [], nodes: [...graph.nodes.keys()] }]
    : [...graph.blocks.values()];
  const removed = removedAfter();
  const contents = new Map(
    blocks.map((block) => [block, block.nodes.flatMap((id) => [known(graph.nodes, id), ...(removed.get(id) ?? [])])]),
  );
  const layout = layOutBlocks(blocks, (block) => ({
    width: textWidth(Math.min(MOST_COLUMNS, largest(known(contents, block).map(columnsOf)))) + 22,
    height: known(contents, block).length * ROW_HEIGHT + 2,
  }));

  /** @type {Shape[]} */
  const shapes = layout.loops.map((loop) => ({ ...loop, layer: "frames", tone: "loop", draw: () => div("loop") }));
  /** @type {Map<number, Rect>} */
  const places = new Map();
  for (const { block, x, y, width, height } of layout.boxes.values()) {
    const heat = heatOf(block);
    shapes.push({
      x,
      y,
      width,
      height,
      layer: "boxes",
      tone: heat,
      draw: () => onClick(div(`block ${heat}`), () => chooseNode(block.nodes[0])),
    });
    for (const [index, node] of known(contents, block).entries()) {
      const place = { x: x + 1, y: y + 1 + index * ROW_HEIGHT, width: width - 2, height: ROW_HEIGHT };
      const draw = () => {
        if (node.id !== block.id) return nodeRow(node, changeOf(node.id));
        const row = nodeRow(node, `head ${heat} ${changeOf(node.id)}`);
        row.append(titled(span("aside", `×${frequencyText(block.frequency)}`), "Runs for each run of the method"));
        return row;
      };
      places.set(node.id, place);
      shapes.push({ ...place, layer: "rows", draw, marks: () => nodeMarks(node.id) });
    }
  }
  const chosenBlock = () => graph.nodes.get(links.node ?? -1)?.block;
  for (const { from, to, back, points } of layout.routes) {
    const heat = heatOf(from.block.frequency < to.block.frequency ? from.block : to.block);

    shapes.push(
      edgeShape(
        points,
        roundedOutline(points),
        `flow ${back ? "back" : heat}`,
        [from.block.id, to.block.id],
        chosenBlock,
      ),
    );
  }
  const notice = broken ? "This graph is broken and has no blocks. Its nodes are listed by id." : "";
  return { width: layout.width, height: layout.height, shapes, places, notice };
}
