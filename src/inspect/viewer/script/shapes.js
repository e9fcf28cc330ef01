// What both pictures need for drawing: the width of text, and edges.

import { largest } from "./collections.js";
import { byId, onClick, path, svgElement } from "./dom.js";
import { chooseNode } from "./links.js";

const ruler = byId("ruler");
const characterWidth = ruler.getBoundingClientRect().width / ruler.textContent.length;

/** @param {number} characters */
export const textWidth = (characters) => Math.ceil(characters * characterWidth);

/** @param {Point} point */
export const pointText = ({ x, y }) => `${x} ${y}`;

/**
 * An edge with an arrowhead at its last point. A click follows it, or goes back along it if its end is chosen.
 * @param {Point[]} points @param {string} outline @param {string} className
 * @param {[number, number]} ends the ids of its two nodes @param {() => number | null | undefined} chosen
 * @returns {Shape}
 */
export function edgeShape(points, outline, className, [from, to], chosen) {
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [xs, ys].map((values) => values.reduce((a, b) => Math.min(a, b)));
  const [before, tip] = points.slice(-2);
  const [across, down] = before.y === tip.y ? [Math.sign(tip.x - before.x), 0] : [0, Math.sign(tip.y - before.y)];
  /** @param {number} side */
  const barb = (side) => pointText({ x: tip.x - 6 * across + side * down, y: tip.y - 6 * down + side * across });
  const draw = () => {
    const line = path(`${outline} M${barb(3.5)} L${pointText(tip)} L${barb(-3.5)}`, "");
    const edge = svgElement("g", className, line, path(outline, "grip"));
    return onClick(edge, () => chooseNode(chosen() === to ? from : to));
  };
  const marks = () => (chosen() === from || chosen() === to ? "chosen" : "");
  return { layer: "edges", x, y, width: largest(xs) - x, height: largest(ys) - y, draw, marks };
}
