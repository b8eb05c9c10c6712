// What Python gives a page: trial_page.py for a trial, and blocks.py for a study.

export type Window = [number, number]; // seconds

/** Columns. A cell has the totals of one item on one row; values come for each metric. */
export interface Cells {
  row: number[];
  item: number[];
  bin?: number[];
  calls?: number[]; // Those of a bin have none.
  exclusive: number[][];
  inclusive: number[][];
}

export type TableName = "functions" | "paths" | "lines" | "loops" | "activities";

/** Columns. A cell has the values of one event, or the messages of one pair, in one bin. */
export interface Counts {
  item: number[];
  bin: number[];
  row?: number[];
  count: number[];
  total: number[];
}

/** Some threads of one rank, or some whole ranks. */
export interface Row {
  key: string;
  label: string;
  rank: number; // the first
  ranks: number;
  members: number; // the threads or the ranks that share it
}

export interface FunctionEntry {
  name: string;
  short?: string;
  kind: "code" | "wait" | "idle";
  file: string;
  line: number;
}

export interface PathEntry {
  parent: number;
  function: number;
  callers?: number[]; // of a path that has lost its root
}

export interface Place {
  file: string;
  line: number;
}

export interface LineEntry extends Place {
  function: number;
  sampled: boolean; // If not, the function was called from here.
}

export interface Finding {
  kind: string;
  text: string;
  advice: string;
  function: number | null;
  rows: string[];
  ranks: string;
  place: Place | null;
  window: Window | null;
  panel: string;
}

export interface Step {
  number: number;
  count: number;
  start: number;
  seconds: number;
  longest?: number;
}

export interface Loop extends Place {
  function: string;
  offset: number;
  vector_bits: number;
  element_bits: number;
  diagnosis: string | null;
  remark: string | null;
  roofline: { intensity: number; flops: number | null; is_counted: boolean } | null;
}

export interface Pair {
  sender: number;
  receiver: number;
  messages: number;
  bytes: number;
}

export interface Share {
  rank: number;
  function: string;
  path: string[];
  seconds: number;
  kind: string | null;
  count: number | null;
}

export interface TraceRow {
  label: string;
  rank: number;
  exact: boolean;
  steps: number[]; // from the start of one span to that of the next
  functions: number[];
}

/** Its times are nanoseconds. */
export interface Trace {
  window: [number, number];
  slice: number;
  rows: TraceRow[];
  threads: number;
  functions: { name: string; short: string; group: string }[];
  messages: Record<"sender" | "start" | "receiver" | "end" | "bytes" | "tag", number[]> & {
    count: number;
  };
  waits: Share[];
  causes: Share[];
  criticalPath: Share[];
  criticalSeconds: number;
  aboutCriticalPath: string;
  caveat: string;
}

export interface UserEvent {
  name: string;
  least: number;
  most: number;
  counts: number[]; // for each row
  totals: number[];
}

export interface Placement {
  host: string;
  rank: number;
  thread: number;
  row: number;
  allowed: string;
  used: string;
  running: number | null;
  waiting: number | null;
}

export interface OptionalView {
  name: string;
  title: string;
  notes: string[];
  tables: { headers: string[]; rows: string[][]; hidden: number; places: [string, number][] }[];
}

export interface Trial {
  part: string; // what the command narrowed it to
  notes: string[];
  crashes: string[];
  efficiency: { parallel: number; load_balance: number; communication: number } | null;
  metrics: { name: string; isTime: boolean }[];
  metric: number;
  metadata: { name: string; value: string }[];
  rows: Row[];
  functions: FunctionEntry[];
  paths: PathEntry[];
  lines: LineEntry[];
  leftOut: Record<"functions" | "paths" | "lines" | "loops", number>;
  cells: Record<TableName, Cells>;
  extremes: { least: number[]; most: number[]; leastAt?: number[]; mostAt?: number[] }[];
  time: {
    edges: number[];
    cells: Record<TableName, Cells>;
    resident: number[][]; // bytes, for each row and bin
    threadsRead: number;
  } | null;
  whyNoTime: string;
  findings: Finding[];
  groups: { text: string; ranks: number; rows: string[]; function: number | null }[];
  steps: Step[];
  aboutSteps: string;
  sources: { file: string; lines: number[]; texts: string[] }[];
  loops: Loop[];
  calibration: { flops: number; levels: { name: string; bandwidth: number }[] } | null;
  messages: {
    note?: string;
    ranks: number;
    ranksInCell: number;
    cells: Pair[];
    pairs: (Pair & { rows: number[] })[];
    leftOut: number;
    overTime: Counts | null;
  };
  events: {
    entries: UserEvent[];
    leftOut: number;
    overTime: (Counts & { leftOut: number }) | null;
  };
  placement: { entries: Placement[]; leftOut: number };
  views: OptionalView[];
  trace: Trace | null;
}

export interface Axis {
  title: string;
  log?: boolean;
  from_zero?: boolean;
  whole?: boolean; // It counts.
  labels?: string[] | null; // for the values 0, 1, 2 and so on
}

export interface Point {
  x: number;
  y: number;
  low?: number | null;
  high?: number | null;
  note?: string;
}

export interface Series {
  name: string;
  points: Point[];
  style: "line" | "dashed" | "dots" | "both";
  colour?: string | null; // a name in the style sheet
}

export interface Frame {
  parent: number;
  name: string;
  before: number; // inclusive
  after: number;
  change: number; // of its exclusive value
}

export type Block =
  | { kind: "heading" | "paragraph" | "code"; text: string }
  | { kind: "table"; headers: string[]; rows: string[][]; numbers: number[]; first: number }
  | { kind: "chart"; x: Axis; y: Axis; series: Series[] }
  | { kind: "flame"; frames: Frame[]; unit: string };
