// The list of phases, with what each did to the graph.

import { byId, counted, div, onClick, span, titled } from "./dom.js";
import { phases } from "./dump.js";
import { hasMatch } from "./search.js";
import { state, update, watch } from "./state.js";

const CHANGE_SIGNS = { added: "+", removed: "−", changed: "~" };

const phaseRows = phases.map(({ name, summary, index, graph, changes }) => {
  const kinds = [...changes.values()];
  const counts = Object.entries(CHANGE_SIGNS).flatMap(([kind, sign]) => {
    const count = kinds.filter((each) => each === kind).length;
    return count > 0 ? [titled(span(`count ${kind}`, `${sign}${count}`), `${counted(count, "node")} ${kind}`)] : [];
  });
  const size = counted(graph.nodes.size, "node");
  const idle = index > 0 && changes.size === 0;
  const row = div(`row phase ${idle ? "idle" : ""}`, span("line", name), ...counts, index === 0 && span("count", size));
  row.dataset.phase = name;
  return onClick(titled(row, `${name}: ${summary}\n${size} after it`), () => update({ phase: index }));
});
byId("phases").append(...phaseRows);

watch((changed) => {
  if (!changed("query")) return;
  const graphs = new Set(state.query ? phases.map((phase) => phase.graph) : []);
  const matching = new Set([...graphs].filter(hasMatch));
  for (const { index, graph } of phases) phaseRows[index].classList.toggle("match", matching.has(graph));
});

watch((changed) => {
  if (!changed("phase")) return;
  for (const [index, row] of phaseRows.entries()) row.classList.toggle("chosen", index === state.phase);
  phaseRows[state.phase].scrollIntoView({ block: "nearest" });
});

/** Goes to the next or the previous phase. @param {1 | -1} step @param {boolean} skipIdle */
export function stepPhase(step, skipIdle) {
  const ahead = step > 0 ? phases.slice(state.phase + 1) : phases.slice(0, state.phase).reverse();
  const next = ahead.find((phase) => !skipIdle || phase.index === 0 || phase.changes.size > 0);
  if (next) update({ phase: next.index });
}
