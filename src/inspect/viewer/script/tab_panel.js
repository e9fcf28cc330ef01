// The tabs beside the details: all decisions, the changes of the phase, and the matches of the search.
import { codeRow } from "./assembly_panel.js";
import { known } from "./collections.js";
import { byId, element, inputById, onClick, span } from "./dom.js";
import { decisions } from "./dump.js";
import { List, ROW_HEIGHT } from "./list.js";
import { currentMatch, matcherOf, matches } from "./search.js";
import { TABS, currentPhase, state, update, watch } from "./state.js";
import { decisionCard, decisionText, nodeMarks, nodeRow, positionText } from "./text.js";

const tabCounts = new Map(TABS.map((tab) => [tab, span("count")]));
const tabButtons = TABS.map((tab) =>
  onClick(element("button", "", tab[0].toUpperCase() + tab.slice(1), tabCounts.get(tab)), () => update({ tab })),
);
byId("tabs").append(...tabButtons);

/** @template T @param {string} tab @param {List<T>} list @param {T[]} items */
function fillTab(tab, list, items) {
  known(tabCounts, tab).textContent = items.length > 0 ? String(items.length) : "";
  list.show(items);
}

const decisionList = new List(byId("decision-list"), decisionCard, 2 * ROW_HEIGHT + 4);
const [decisionKind, decisionWords] = ["decision-kind", "decision-words"].map(inputById);
for (const what of new Set(decisions.map((decision) => decision.what))) {
  decisionKind.append(new Option(`${what} (${decisions.filter((decision) => decision.what === what).length})`, what));
}

function filterDecisions() {
  const fits = matcherOf(decisionWords.value);
  const ofKind = decisions.filter(({ what }) => !decisionKind.value || what === decisionKind.value);
  const wanted = ofKind.filter((decision) => fits(`${decisionText(decision)} ${positionText(decision.position)}`));
  fillTab("decisions", decisionList, wanted);
}
byId("decisions").addEventListener("input", filterDecisions);
filterDecisions();

const changeList = new List(byId("changes"), (/** @type {[number, string]} */ [id, change]) => {
  const { graph, before } = currentPhase();
  return nodeRow(graph.nodes.get(id) ?? known(before.nodes, id), `${change} ${nodeMarks(id)}`);
});

const matchList = new List(byId("matches"), (/** @type {Choice} */ { node, line = 0 }) =>
  node === undefined ? codeRow(line) : nodeRow(known(currentPhase().graph.nodes, node), nodeMarks(node)),
);

watch((changed) => {
  for (const [index, tab] of TABS.entries()) {
    byId(tab).hidden = tab !== state.tab;
    tabButtons[index].ariaPressed = String(tab === state.tab);
  }
  const changes = [...currentPhase().changes];
  const byKind = ["removed", "added", "changed"].flatMap((kind) => changes.filter(([, change]) => change === kind));
  fillTab("changes", changeList, byKind);
  fillTab("matches", matchList, matches.all);
  if (changed("choice")) matchList.reveal([currentMatch()]);
});
