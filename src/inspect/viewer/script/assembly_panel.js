// The machine code.

import { byId, counted, div, onClick, span, titled } from "./dom.js";
import { codeLines, dump } from "./dump.js";
import { links } from "./links.js";
import { List } from "./list.js";
import { matches } from "./search.js";
import { state, update, watch } from "./state.js";
import { withoutPackages } from "./text.js";

const labelLines = new Map(
  codeLines.flatMap(({ kind, text }, index) => (kind === "label" ? [[text.match(/^\w+/)?.[0], index]] : [])),
);

/** @param {number} line */
const chooseLine = (line) => update({ choice: { line } });

/** An instruction, with a link for each label that it names. @param {string} text */
function instructionParts(text) {
  return text.split(/(\w+)/).map((part, at) => {
    const target = labelLines.get(part);
    if (target !== undefined) return onClick(span("reference", part), () => chooseLine(target));
    return at === 1 ? span("mnemonic", part) : part;
  });
}

/** @param {number} index */
export function codeRow(index) {
  const { kind, pc, text, node } = codeLines[index];
  const related = state.choice.line === index ? "chosen" : links.lines.has(index) ? "linked" : "";
  const owner = kind === "instruction" && node !== null && `%${node}`;
  const row = div(
    `row code ${kind} ${related} ${matches.lines.has(index) ? "match" : ""}`,
    kind !== "label" && span("gutter", kind === "note" ? "" : pc.toString(16).padStart(4, "0")),
    span("line", ...(kind === "instruction" ? instructionParts(text) : [withoutPackages(text)])),
    owner && span("aside", owner),
  );
  row.dataset.line = String(index);
  return onClick(titled(row, text), () => chooseLine(index));
}

const assemblyList = new List(byId("assembly"), codeRow);
assemblyList.show([...codeLines.keys()]);
if (dump.code) byId("code-size").textContent = `${counted(dump.code.bytes, "byte")}, frame of ${dump.code.frame_bytes}`;

watch((changed) => {
  if (changed("choice", "phase", "query")) assemblyList.show();
  if (changed("choice")) assemblyList.reveal(state.choice.line === undefined ? [...links.lines] : [state.choice.line]);
});
