// A layered layout for a few hundred nodes, with inputs above their users.

import { largest } from "./collections.js";

const NODE_GAP = 14;
const RANK_GAP = 38;
const SWEEPS = 8;

/**
 * @typedef {Rect & { rank: number, above: Tie[], below: Tie[] }} Cell
 * A node, or the place where a long edge passes a rank.
 * @typedef {{ cell: Cell, shift: number }} Tie
 * A neighbour, and how far to the right of its middle this cell's middle would best be.
 * @typedef {{ from: number, to: number, port: number }} Arc
 * `from` and `to` index the sizes. `port` is where it meets its user, from 0 (left) to 1 (right).
 */

/** Orders nodes so that inputs come before users, except where an arc closes a cycle. @param {Arc[][]} inputs */
function inputsFirst(inputs) {
  const order = [];
  const visited = new Set();
  for (const root of inputs.keys()) {
    const stack = visited.has(root) ? [] : [{ node: root, next: 0 }];
    visited.add(root);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const input = inputs[top.node][top.next++]?.from;
      if (input === undefined) {
        order.push(top.node);
        stack.pop();
      } else if (!visited.has(input)) {
        visited.add(input);
        stack.push({ node: input, next: 0 });
      }
    }
  }
  return order;
}

/** @param {Cell[]} cells @param {Arc[]} arcs */
function assignRanks(cells, arcs) {
  const inputs = cells.map((_, index) => arcs.filter((arc) => arc.to === index));
  const order = inputsFirst(inputs);
  for (const node of order) cells[node].rank = largest(inputs[node].map((arc) => cells[arc.from].rank + 1));
  // A node sinks towards its users if that shortens more edges than it stretches.
  for (const node of order.reverse()) {
    const users = arcs.filter((arc) => arc.from === node).map((arc) => cells[arc.to].rank);
    if (users.length >= Math.max(1, inputs[node].length)) {
      cells[node].rank = Math.max(cells[node].rank, Math.min(...users) - 1);
    }
  }
}

/** @param {Rect} rect */
const middleOf = (rect) => rect.x + rect.width / 2;

/**
 * Moves the cells of a rank as near to where their ties pull them as they fit.
 * @param {Cell[]} row @param {(cell: Cell) => Tie[]} tiesOf @param {boolean} reorder
 */
function settle(row, tiesOf, reorder) {
  const wishes = row.map((cell) => {
    const ties = tiesOf(cell);
    const sum = ties.reduce((total, tie) => total + middleOf(tie.cell) + tie.shift, 0);
    return { cell, middle: ties.length > 0 ? sum / ties.length : middleOf(cell) };
  });
  if (reorder) wishes.sort((a, b) => a.middle - b.middle);
  // Cells that would overlap form a run, which stands at the mean of their wishes.
  /** @type {{ sum: number, count: number }[]} */
  const runs = [];
  let packed = 0;
  for (const [index, { cell, middle }] of wishes.entries()) {
    row[index] = cell;
    cell.x = packed;
    packed += cell.width + NODE_GAP;
    const run = { sum: middle - middleOf(cell), count: 1 };
    for (let last = runs.at(-1); last && last.sum / last.count > run.sum / run.count; last = runs.at(-1)) {
      run.sum += last.sum;
      run.count += last.count;
      runs.pop();
    }
    runs.push(run);
  }
  const shifts = runs.flatMap(({ sum, count }) => Array(count).fill(Math.round(sum / count)));
  for (const [index, cell] of row.entries()) cell.x += shifts[index];
}

/**
 * @param {Size[]} sizes
 * @param {(Arc & { back: boolean })[]} arcs Those that are known to close a cycle are `back`, and run upwards.
 */
export function layOutSea(sizes, arcs) {
  /** @param {Size} size @param {number} rank @returns {Cell} */
  const cellOf = (size, rank) => ({ ...size, x: 0, y: 0, rank, above: [], below: [] });
  const nodes = sizes.map((size) => cellOf(size, 0));
  const downwards = arcs.map((arc) => (arc.back ? { ...arc, from: arc.to, to: arc.from } : arc));
  assignRanks(
    nodes,
    downwards.filter((arc) => arc.from !== arc.to),
  );
  /** @type {Cell[][]} */
  const rows = Array.from({ length: largest(nodes.map((node) => node.rank + 1)) }, () => []);
  for (const node of nodes) rows[node.rank].push(node);

  const courses = arcs.map(({ from, to, port }) => {
    const upwards = nodes[from].rank >= nodes[to].rank;
    const [top, bottom] = upwards ? [nodes[to], nodes[from]] : [nodes[from], nodes[to]];
    const course = [top];
    for (let rank = top.rank + 1; rank < bottom.rank; rank++) {
      course.push(cellOf({ width: 0, height: 0 }, rank));
      rows[rank].push(course[course.length - 1]);
    }
    course.push(bottom);
    const offset = (port - 0.5) * nodes[to].width;
    for (const [index, cell] of course.slice(1).entries()) {
      const shift = cell === bottom && !upwards ? offset : 0;
      cell.above.push({ cell: course[index], shift: -shift });
      course[index].below.push({ cell, shift });
    }
    return { course, upwards, offset };
  });

  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const row of rows) settle(row, (cell) => (cell.above.length > 0 ? cell.above : cell.below), true);
    for (const row of rows.toReversed()) settle(row, (cell) => (cell.below.length > 0 ? cell.below : cell.above), true);
  }
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const row of rows) settle(row, (cell) => [...cell.above, ...cell.below], false);
  }

  const left = Math.min(...rows.flatMap((row) => row.slice(0, 1)).map((cell) => cell.x));
  let y = 0;
  for (const row of rows) {
    const height = largest(row.map((cell) => cell.height));
    for (const cell of row) {
      if (cell.width === 0) cell.height = height;
      cell.x -= left;
      cell.y = y + height - cell.height;
    }
    y += height + RANK_GAP + Math.min(90, 3 * row.length);
  }

  /** For each arc, pairs of points from its input to its user. It curves within a pair, and is straight between two. */
  const curves = courses.map(({ course, upwards, offset }) => {
    const points = course.flatMap((cell) => [cell.y, cell.y + cell.height].map((y) => ({ x: middleOf(cell), y })));
    const inner = upwards ? points.slice(1, -1).reverse() : points.slice(1, -1);
    inner[inner.length - 1].x += offset;
    if (upwards) inner[0].x += course[course.length - 1].width / 2 - 8;
    return inner;
  });
  const cells = rows.flat();
  return {
    nodes,
    curves,
    width: largest(cells.map((cell) => cell.x + cell.width)),
    height: largest(cells.map((cell) => cell.y + cell.height)),
  };
}
