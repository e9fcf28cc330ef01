// The title, the buttons, the keys, and the bars that resize the panels.

import { clamp } from "./collections.js";
import { byId, div, element, inputById, span } from "./dom.js";
import { dump } from "./dump.js";
import { canvas, stepNode } from "./graph_panel.js";
import { stepPhase } from "./phase_panel.js";
import { currentMatch, matches, stepMatch } from "./search.js";
import { MOST_STEPS, TABS, state, update, watch } from "./state.js";

const PAN_STEP = 80;
const searchField = inputById("search");
const help = /** @type {HTMLDialogElement} */ (byId("help"));

/** @param {number} step */
const grow = (step) => update({ view: "sea", steps: clamp(state.steps + step, 1, MOST_STEPS) });

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

/**
 * Each line of the help, with the action of each of its keys. A button names its key in `data-key`.
 * @type {[string, Record<string, () => void>][]}
 */
const COMMANDS = [
  ["Next and previous phase", { j: () => stepPhase(1, false), k: () => stepPhase(-1, false) }],
  ["The same, skipping those that change nothing", { J: () => stepPhase(1, true), K: () => stepPhase(-1, true) }],
  ["Mark the phase's differences", { d: () => update({ differences: !state.differences }) }],
  ["Search", { "/": () => searchField.select() }],
  ["Next and previous match", { n: () => stepMatch(1), N: () => stepMatch(-1) }],
  ["Next and previous node of the schedule", { ".": () => stepNode(1), ",": () => stepNode(-1) }],
  ["Choose nothing", { Escape: () => update({ choice: {} }) }],
  ["Blocks, or the neighbourhood", { b: () => update({ view: "blocks" }), g: () => update({ view: "sea" }) }],
  ["Grow and shrink the neighbourhood", { "]": () => grow(1), "[": () => grow(-1) }],
  ["Frame states in the neighbourhood", { s: () => update({ states: !state.states }) }],
  ["Zoom in, zoom out, fit", { "+": () => canvas.zoom(1.25), "-": () => canvas.zoom(0.8), f: () => canvas.fit() }],
  [
    "Pan",
    {
      ArrowLeft: () => canvas.pan(PAN_STEP, 0),
      ArrowRight: () => canvas.pan(-PAN_STEP, 0),
      ArrowUp: () => canvas.pan(0, PAN_STEP),
      ArrowDown: () => canvas.pan(0, -PAN_STEP),
    },
  ],
  ["Details, decisions, changes, matches", Object.fromEntries(TABS.map((tab, at) => [at + 1, () => update({ tab })]))],
  ["Hide the side panels", { p: () => document.body.classList.toggle("wide") }],
  ["Light or dark", { t: switchTheme }],
  ["This help", { "?": () => help.showModal() }],
];
const actions = new Map(COMMANDS.flatMap(([, keys]) => Object.entries(keys)));

for (const [text, keys] of COMMANDS) {
  const caps = Object.keys(keys).map((key) => element("kbd", "", key.replace("Arrow", "")));
  byId("keys").append(div("", ...caps), span("", text));
}

for (const button of document.querySelectorAll("button")) {
  const { key } = button.dataset;
  if (!key) continue;
  button.title += ` (${key})`;
  button.addEventListener("click", () => actions.get(key)?.());
}

window.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || help.open) return;
  const field = event.target instanceof HTMLElement && event.target.closest("input, select");
  let action = actions.get(event.key);
  if (field instanceof HTMLElement) {
    action = event.key === "Escape" ? () => field.blur() : undefined;
    if (field === searchField && event.key === "Enter") action = () => stepMatch(event.shiftKey ? -1 : 1);
  }
  if (!action) return;
  event.preventDefault();
  action();
});

searchField.addEventListener("input", () =>
  update({ query: searchField.value, tab: searchField.value ? "matches" : "details" }),
);

for (const bar of document.querySelectorAll("hr")) {
  const panel = byId(bar.dataset.resizes ?? "");
  const across = bar.parentElement?.tagName === "MAIN";
  const sign = bar.previousElementSibling === panel ? 1 : -1;
  bar.addEventListener("pointerdown", (start) => {
    start.preventDefault();
    const size = across ? panel.offsetWidth : panel.offsetHeight;
    bar.setPointerCapture(start.pointerId);
    bar.onpointermove = (event) => {
      const moved = across ? event.clientX - start.clientX : event.clientY - start.clientY;
      panel.style.flexBasis = `${Math.max(0, size + sign * moved)}px`;
    };
  });
  bar.addEventListener("lostpointercapture", () => (bar.onpointermove = null));
}

document.title = `${dump.method} · Seaway`;
byId("method").append(dump.method, span("descriptor", dump.descriptor));
byId("method").title = dump.method + dump.descriptor;
if (dump.osr_bci !== null) byId("method").after(span("badge decided", `OSR at ${dump.osr_bci}`));
byId("version").textContent = `Seaway ${dump.version}`;

watch(() => {
  document.body.dataset.view = state.view;
  const pressed = { b: state.view === "blocks", g: state.view === "sea", d: state.differences, s: state.states };
  for (const [key, on] of Object.entries(pressed)) {
    document.querySelector(`[data-key="${key}"]`)?.setAttribute("aria-pressed", String(on));
  }
  byId("steps").textContent = String(state.steps);
  if (searchField.value !== state.query) searchField.value = state.query;
  const at = currentMatch();
  byId("match-count").textContent = state.query && `${at < 0 ? "" : `${at + 1} of `}${matches.all.length}`;
});

if (dump.failure !== null) byId("failure").append(element("b", "", "The compilation gave up: "), dump.failure);
