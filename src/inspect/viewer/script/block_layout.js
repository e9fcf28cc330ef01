// Lays out blocks the way source is written. The hot path runs straight down at the left, other paths branch off to
// the right, and what follows a loop stands below all of it. No step iterates or depends on chance, so a small change
// of the graph makes a small change of the picture.

import { addTo, cheapest, known, largest } from "./collections.js";

const BOX_GAP = 24;
const LANE_GAP = 12;
const TRACK_GAP = 7;
const CHANNEL_MARGIN = 13;
const FRAME_PADDING = 7;
/** How far from a box's left side edges enter it, and go straight on. */
const MAIN_PORT = 16;
/** Where the edges leave that turn left or right. */
const LEFT_PORT = 8;
const RIGHT_PORT = 2 * MAIN_PORT + BOX_GAP;

/**
 * @typedef {Rect & { block: Block, order: number, rank: number, turns: number, loop?: Loop, parent?: Box,
 *   onward?: Box }} Box
 * `parent` is the predecessor that the box is placed from, and `onward` its hottest successor within its loop. `turns`
 * counts how often the way to it does not go onward.
 * @typedef {Rect & { header: Box, outer?: Loop, lastRank: number, lane: number, exits: Box[] }} Loop
 * `lane` is the x of its back edge.
 * @typedef {{ from: Box, to: Box, back: boolean, points: Point[] }} Route
 * @typedef {{ left: number, right: number, back: boolean, track: number, points: Point[] }} Bus
 * The horizontal stretch that some edges share in the channel below a rank.
 */

/** @param {Loop | undefined} innermost */
function* enclosing(innermost) {
  for (let loop = innermost; loop; loop = loop.outer) yield loop;
}

/** The outermost loop that an edge leaves. @param {Box} from @param {Box} to */
function loopLeft(from, to) {
  const kept = new Set(enclosing(to.loop));
  return [...enclosing(from.loop)].findLast((loop) => !kept.has(loop));
}

/** @param {Box[]} boxes */
const hottest = (boxes) => cheapest(boxes, (box) => -box.block.frequency);

class BlockLayout {
  /** @type {Map<number, Box>} */
  boxes = new Map();
  /** Outer loops come first. @type {Loop[]} */
  loops = [];
  /** For each rank, the x from which it is free. @type {number[]} */
  #skyline = [];
  /** The x of the line that all long edges to a box share. @type {Map<Box, number>} */
  #lanes = new Map();
  /** The boxes that stand straight below their parents. @type {Set<Box>} */
  #inLine = new Set();

  /** @param {Block[]} blocks in reverse postorder @param {(block: Block) => Size} sizeOf */
  constructor(blocks, sizeOf) {
    for (const [order, block] of blocks.entries()) {
      this.boxes.set(block.id, { block, order, rank: 0, turns: 0, x: 0, y: 0, ...sizeOf(block) });
    }
    for (const box of this.boxes.values()) this.#rank(box);
    const ranks = largest([...this.boxes.values()].map((box) => box.rank + 1));
    this.#skyline = Array(ranks).fill(0);
    for (const box of this.boxes.values()) if (!box.parent) this.#placeFrom(box);
    this.width = largest(this.#skyline);
    /** @type {Map<string, Bus>[]} */
    const channels = Array.from({ length: ranks }, () => new Map());
    this.routes = [...this.boxes.values()].flatMap((from) =>
      this.#boxesOf(from.block.successors).map((to) => this.#route(from, to, channels)),
    );
    this.height = this.#stack(channels);
  }

  /** @param {number[]} ids */
  #boxesOf(ids) {
    return ids.flatMap((id) => this.boxes.get(id) ?? []);
  }

  /** @param {Box} box */
  #above(box) {
    return this.#boxesOf(box.block.predecessors).filter((other) => other.order < box.order);
  }

  /** @param {Box} box */
  #below(box) {
    return this.#boxesOf(box.block.successors).filter((other) => other.order > box.order);
  }

  /**
   * Gives a box its loop, its rank and its parent. A merge returns to the straightest of its paths.
   * @param {Box} box
   */
  #rank(box) {
    const { id, loop, depth } = box.block;
    const above = this.#above(box);
    if (loop === id) {
      const outer = [...enclosing(above[0]?.loop)].find((each) => each.header.block.depth < depth);
      box.loop = { header: box, outer, lastRank: 0, lane: 0, exits: [], x: 0, y: 0, width: 0, height: 0 };
      this.loops.push(box.loop);
    } else if (loop !== null) box.loop = this.boxes.get(loop)?.loop;
    box.rank = largest(above.map((from) => (loopLeft(from, box)?.lastRank ?? from.rank) + 1));
    /** @param {Box} from */
    const turnsVia = (from) => {
      const left = loopLeft(from, box);
      if (left) return left.header.turns;
      return from.turns + (from.onward === box ? 0 : 1);
    };
    box.parent = cheapest(
      above.toSorted((a, b) => b.block.frequency - a.block.frequency),
      turnsVia,
    );
    box.turns = box.parent ? turnsVia(box.parent) : 0;
    box.onward = hottest(this.#below(box).filter((to) => to.block.depth >= depth));
    for (const each of enclosing(box.loop)) each.lastRank = Math.max(each.lastRank, box.rank);
  }

  /** The least x from `wanted` on that is free in some ranks. @param {number} first @param {number} last */
  #free(first, last, wanted = 0) {
    return largest(this.#skyline.slice(first, last + 1), wanted);
  }

  /**
   * Places the tree below a box, one straight chain at a time. What branches off lowest is placed first, so that
   * branches nest and do not cross.
   * @param {Box} root
   */
  #placeFrom(root) {
    /** @type {(() => void)[]} */
    const pending = [];
    /** @param {Box} first @param {number} wanted */
    const place = (first, wanted) => {
      const chain = this.#placeChain(first, wanted);
      for (const box of chain) {
        const { loop } = box;
        if (loop?.header === box) {
          pending.push(() => {
            this.#closeLoop(loop);
            loop.exits.sort((a, b) => a.block.frequency - b.block.frequency);
            for (const exit of loop.exits) pending.push(() => place(exit, box.x));
          });
        }
        for (const to of this.#below(box).reverse()) {
          if (to.parent === box && this.#inLine.has(to)) continue;
          const left = loopLeft(box, to);
          if (to.parent === box && left) left.exits.push(to);
          else if (to.parent === box) pending.push(() => place(to, box.x));
          pending.push(() => this.#placeLane(to, box.x + MAIN_PORT));
        }
      }
    };
    place(root, 0);
    while (pending.length > 0) pending.pop()?.();
  }

  /** Places a box and its hottest descendants in one column. @param {Box} first @param {number} wanted */
  #placeChain(first, wanted) {
    const chain = [first];
    for (const box of chain) {
      const children = this.#boxesOf(box.block.successors).filter((to) => to.parent === box && !loopLeft(box, to));
      const next = hottest(children);
      if (!next) break;
      this.#inLine.add(next);
      chain.push(next);
    }
    // The main way out of each loop passes on the left, where it stays in sight however wide the loop is.
    /** @type {Map<Loop | undefined, Box[]>} */
    const exits = new Map();
    for (const box of chain) for (const to of this.#below(box)) addTo(exits, loopLeft(box, to), to);
    for (const box of chain) {
      if (box.loop?.header !== box) continue;
      const exit = hottest(exits.get(box.loop) ?? []);
      if (exit) this.#placeLane(exit, 0);
      box.loop.x = this.#free(box.rank, box.loop.lastRank);
      box.loop.lane = box.loop.x + FRAME_PADDING;
      this.#skyline.fill(box.loop.lane + LANE_GAP + 2, box.rank, box.loop.lastRank + 1);
    }
    const lastRank = chain[chain.length - 1].rank;
    const x = this.#free(first.rank, lastRank, wanted);
    this.#skyline.fill(x + MAIN_PORT + BOX_GAP, first.rank, lastRank + 1);
    for (const box of chain) {
      box.x = x;
      this.#skyline[box.rank] = x + box.width + BOX_GAP;
    }
    return chain;
  }

  /** Makes room for the edges that pass other ranks on their way to a box. @param {Box} to @param {number} wanted */
  #placeLane(to, wanted) {
    if (this.#lanes.has(to)) return;
    const sources = this.#above(to).filter((from) => !this.#runsStraight(from, to));
    const first = (cheapest(sources, (from) => from.rank)?.rank ?? to.rank) + 1;
    const x = this.#free(first, to.rank - 1, wanted);
    this.#lanes.set(to, x);
    this.#skyline.fill(x + LANE_GAP, first, to.rank);
  }

  /** @param {Box} from @param {Box} to */
  #runsStraight(from, to) {
    return to.parent === from && this.#inLine.has(to);
  }

  /** Keeps later boxes out of a loop's frame. @param {Loop} loop */
  #closeLoop(loop) {
    const right = this.#free(loop.header.rank, loop.lastRank);
    loop.width = right - loop.x;
    this.#skyline.fill(right + FRAME_PADDING, loop.header.rank, loop.lastRank + 1);
  }

  /**
   * Finds the x of each corner of an edge. `#stack` finds the y.
   * @param {Box} from @param {Box} to @param {Map<string, Bus>[]} channels @returns {Route}
   */
  #route(from, to, channels) {
    const back = to.order <= from.order;
    const end = to.x + MAIN_PORT;
    let lane = end;
    if (back) lane = to.loop?.lane ?? to.x - LANE_GAP;
    else if (to.rank > from.rank + 1 && !this.#runsStraight(from, to)) lane = known(this.#lanes, to);
    const start = from.x + [LEFT_PORT, MAIN_PORT, RIGHT_PORT][1 + Math.sign(lane - from.x - MAIN_PORT)];
    const points = [{ x: start, y: 0 }];
    /** @param {number} rank @param {string} key @param {number} fromX @param {number} toX */
    const cross = (rank, key, fromX, toX) => {
      if (fromX === toX) return;
      const corners = [fromX, toX].map((x) => ({ x, y: 0 }));
      const bus = channels[rank].get(key) ?? { left: fromX, right: fromX, back, track: 0, points: [] };
      channels[rank].set(key, bus);
      bus.left = Math.min(bus.left, fromX, toX);
      bus.right = Math.max(bus.right, fromX, toX);
      bus.points.push(...corners);
      points.push(...corners);
    };
    const fansOut = from.block.successors.length > 1 && to.block.predecessors.length === 1;
    cross(from.rank, fansOut ? `from ${from.order}` : `to ${to.order}`, start, lane);
    if (back) points.push({ x: lane, y: 0 }, { x: to.x, y: 0 });
    else {
      cross(to.rank - 1, `to ${to.order}`, lane, end);
      points.push({ x: end, y: 0 });
    }
    return { from, to, back, points };
  }

  /** Gives everything its y, and returns the height. @param {Map<string, Bus>[]} channels */
  #stack(channels) {
    /** @type {Map<number, Box[]>} */
    const ranks = new Map();
    for (const box of this.boxes.values()) addTo(ranks, box.rank, box);
    /** Where a loop that ends in each rank closes. @type {number[]} */
    const bottoms = [];
    let y = 0;
    for (const [rank, channel] of channels.entries()) {
      const boxes = ranks.get(rank) ?? [];
      for (const box of boxes) box.y = y;
      y += largest(boxes.map((box) => box.height)) + CHANNEL_MARGIN;
      const buses = [...channel.values()];
      y = layTracks(
        buses.filter((bus) => bus.back),
        y,
      );
      bottoms.push(y);
      const closing = largest(boxes.map((box) => [...enclosing(box.loop)].filter((l) => l.lastRank === rank).length));
      y =
        layTracks(
          buses.filter((bus) => !bus.back),
          y + closing * FRAME_PADDING,
        ) + CHANNEL_MARGIN;
    }
    for (const loop of this.loops.toReversed()) {
      loop.y = loop.header.y - FRAME_PADDING;
      loop.height = Math.max(loop.height, bottoms[loop.lastRank] - loop.y);
      const { outer } = loop;
      if (outer) outer.height = Math.max(outer.height, loop.y + loop.height - outer.header.y + 2 * FRAME_PADDING);
    }
    for (const { from, to, back, points } of this.routes) {
      points[0].y = from.y + from.height;
      for (const point of points.slice(back ? -2 : -1)) point.y = to.y + (back ? 10 : 0);
    }
    return y;
  }
}

/** Puts buses on as few tracks as keep them apart, and returns the y below. @param {Bus[]} buses @param {number} top */
function layTracks(buses, top) {
  /** The x at which each track is free again. @type {number[]} */
  const ends = [];
  for (const bus of buses.sort((a, b) => a.left - b.left)) {
    const free = ends.findIndex((end) => end < bus.left);
    bus.track = free < 0 ? ends.length : free;
    ends[bus.track] = bus.right + LANE_GAP;
    for (const point of bus.points) point.y = top + bus.track * TRACK_GAP;
  }
  return top + ends.length * TRACK_GAP;
}

/** @param {Block[]} blocks in reverse postorder @param {(block: Block) => Size} sizeOf */
export const layOutBlocks = (blocks, sizeOf) => new BlockLayout(blocks, sizeOf);
