// The layout of blocks, on the control flow of real methods.

import assert from "node:assert/strict";
import { test } from "node:test";
import { layOutBlocks } from "../../src/inspect/viewer/script/block_layout.js";
import { seaway } from "./browser.js";

/** Whether two rectangles share more than a border. @param {Rect} a @param {Rect} b */
const collide = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** @param {Point} a @param {Point} b @returns {Rect} */
const between = (a, b) => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x),
  height: Math.abs(a.y - b.y),
});

/** @param {Block[]} blocks @param {string} method */
function check(blocks, method) {
  const sizeOf = (/** @type {Block} */ { id, nodes }) => ({ width: 100 + (id % 7) * 40, height: nodes.length * 18 });
  const { boxes, loops, routes } = layOutBlocks(blocks, sizeOf);
  const stretches = routes.flatMap(({ points }) => points.slice(1).map((point, at) => between(points[at], point)));
  assert.ok(
    stretches.every(({ width, height }) => width === 0 || height === 0),
    `${method}: a slanted edge`,
  );
  for (const box of boxes.values()) {
    const where = `${method} b${box.block.id}`;
    assert.ok(
      [...boxes.values()].every((other) => other === box || !collide(box, other)),
      `${where} is covered`,
    );
    assert.ok(!stretches.some((stretch) => collide(box, stretch)), `${where} is crossed`);
    assert.equal(loops.filter((loop) => collide(box, loop)).length, box.block.depth, `${where} is framed wrongly`);
  }
}

for (const pattern of ["java.util.regex.Pattern::*", "java.util.DualPivotQuicksort::*", "java.util.HashMap::*"]) {
  test(`nothing covers a block of ${pattern}, and each is in the frames of just its loops`, () => {
    const lines = seaway("compile", "jrt:/java.base", "--method", pattern, "--emit", "json").trim().split("\n");
    assert.ok(lines.length > 10);
    for (const line of lines) {
      /** @type {Dump} */
      const { method, graphs } = JSON.parse(line);
      for (const graph of graphs) check(graph.blocks, method);
    }
  });
}
