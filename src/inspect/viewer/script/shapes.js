// What both pictures need for drawing: the width of text, and edges.

import { largest } from "./collections.js";
import { byId, path } from "./dom.js";

const ruler = byId("ruler");
const characterWidth = ruler.getBoundingClientRect().width / ruler.textContent.length;

/** @param {number} characters */
export const textWidth = (characters) => Math.ceil(characters * characterWidth);

/** @param {Point} point */
export const pointText = ({ x, y }) => `${x} ${y}`;

/**
 * An edge with an arrowhead at its last point.
 * @param {Point[]} points @param {string} outline @param {string} className @param {() => string} marks
 * @returns {Shape}
 */
export function edgeShape(points, outline, className, marks) {
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [xs, ys].map((values) => values.reduce((a, b) => Math.min(a, b)));
  const [before, tip] = points.slice(-2);
  const [across, down] = before.y === tip.y ? [Math.sign(tip.x - before.x), 0] : [0, Math.sign(tip.y - before.y)];
  /** @param {number} side */
  const barb = (side) => pointText({ x: tip.x - 6 * across + side * down, y: tip.y - 6 * down + side * across });
  const draw = () => path(`${outline} M${barb(3.5)} L${pointText(tip)} L${barb(-3.5)}`, className);
  return { layer: "edges", x, y, width: largest(xs) - x, height: largest(ys) - y, draw, marks };
}
