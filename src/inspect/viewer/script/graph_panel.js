// The middle of the page: one of the two pictures, kept in step with the state.

import { blockPicture } from "./block_picture.js";
import { Canvas } from "./canvas.js";
import { byId } from "./dom.js";
import { nearestPhaseWith } from "./dump.js";
import { chooseNode, links } from "./links.js";
import { seaPicture } from "./sea_picture.js";
import { matches } from "./search.js";
import { currentPhase, state, watch } from "./state.js";

const SMALLEST_OPENING_SCALE = { blocks: 0.9, sea: 0.7 };

export const canvas = new Canvas();

/** The nodes of the neighbourhood whose hidden neighbours were asked for. @type {Set<number>} */
const openedNodes = new Set();

/** @param {Iterable<number>} anchors */
function redraw(anchors) {
  const picture = state.view === "blocks" ? blockPicture() : seaPicture(openedNodes, openNode);
  byId("notice").textContent = picture.notice;
  return canvas.show(picture, anchors);
}

/** @param {number} id */
function openNode(id) {
  openedNodes.add(id);
  redraw([id]);
  canvas.paint();
}

/** Where to look for the choice. A node that is not drawn, such as a state, is found by its neighbours. */
function targets() {
  const { node, nodes } = links;
  if (node === undefined) return [...nodes];
  if (canvas.picture.places.has(node)) return [node];
  if (nodes.size > 0) return [...links.users];
  const then = nearestPhaseWith(node, currentPhase())?.graph;
  const gone = then?.nodes.get(node);
  return then && gone ? then.neighboursOf(gone) : [];
}

watch((changed) => {
  const sea = state.view === "sea";
  if (changed("choice", "steps")) openedNodes.clear();
  if (changed("view", "phase", "differences") || (sea && changed("choice", "steps", "states"))) {
    const anchored = redraw(targets());
    if (!anchored || changed("view", "steps", "states")) canvas.start(SMALLEST_OPENING_SCALE[state.view]);
  }
  if (changed("view", "phase", "choice", "steps", "states")) canvas.reveal(targets(), changed("choice"));
  canvas.pinpoint([...links.nodes, ...matches.nodes]);
  canvas.paint();
});

/** Chooses the next or the previous node of the schedule. @param {1 | -1} step */
export function stepNode(step) {
  const order = [...currentPhase().graph.blocks.values()].flatMap((block) => block.nodes);
  const next = order[order.indexOf(links.node ?? -1) + step];
  if (next !== undefined) chooseNode(next);
}
