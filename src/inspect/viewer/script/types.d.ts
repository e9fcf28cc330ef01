// The JSON form of `Dump`, and the shapes that several scripts share.

interface Position {
  scope: number;
  bci: number;
}

interface Dump {
  version: string;
  method: string;
  descriptor: string;
  osr_bci: number | null;
  failure: string | null;
  methods: { name: string; descriptor: string; bytecode: { bci: number; text: string }[] }[];
  scopes: { method: number; caller: Position | null }[];
  phases: { name: string; summary: string; graph: number; decisions: Decision[] }[];
  graphs: { nodes: IrNode[]; blocks: Block[] }[];
  code: { bytes: number; frame_bytes: number; lines: CodeLine[] } | null;
}

interface Decision {
  what: string;
  reason: string;
  subject: string | null;
  node: number | null;
  position: Position;
}

interface IrNode {
  id: number;
  op: string;
  payload: string;
  text: string;
  type: string;
  category: "control" | "memory" | "data" | "state" | "constant";
  fixed: boolean;
  macro: boolean;
  position: Position;
  block: number | null;
  inputs: { node: number; slot: number; role: string }[];
}

interface Block {
  id: number;
  frequency: number;
  loop: number | null;
  depth: number;
  predecessors: number[];
  successors: number[];
  nodes: number[];
}

interface CodeLine {
  kind: "instruction" | "label" | "note" | "data";
  pc: number;
  text: string;
  node: number | null;
  block: number | null;
  position: Position | null;
}

/** What the reader chose: a node, a bytecode, a line of assembly, or nothing. */
interface Choice {
  node?: number;
  position?: Position;
  line?: number;
}

/** All that the URL's fragment holds. */
interface State {
  phase: number;
  choice: Choice;
  view: "blocks" | "sea";
  tab: string;
  query: string;
  steps: number;
  states: boolean;
  differences: boolean;
}

interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

interface Rect extends Point, Size {}

/** A part of a picture. It is in the document only while it is in sight. */
interface Shape extends Rect {
  layer: "frames" | "edges" | "boxes" | "rows";
  draw: () => HTMLElement | SVGElement;
  /** Its class in the overview, if it is drawn there. */
  tone?: string;
  /** The classes that depend on the choice and the search. */
  marks?: () => string;
}

interface Picture extends Size {
  shapes: Shape[];
  /** Where each node is. */
  places: Map<number, Rect>;
  notice: string;
}
