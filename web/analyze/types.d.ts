// What ReportToPage() in src/analyze/page puts in the page. Times are on the timeline's one clock.
import type { TableData } from "../common/data_table.js";

export type Moment = { track: number; from_ns: number; to_ns: number };
export type Finding = { sentence: string; view: string; moment: Moment | null; highlight: string };
export type Roof = { gpu: string; precision: string; is_matrix: boolean; flops_per_s: number; bytes_per_s: number };

// The events of a stream or a thread, in columns and in the order of their starts.
export type LaneData = {
  name: string;
  is_stream: boolean;
  // From one start to the next.
  advances_ns: number[];
  lengths_ns: number[];
  subjects: number[];
  // Only a stream has these: each event's operator, and the time since its launch. -1 is not known.
  launched_for: number[];
  launch_delays_ns: number[];
};

// One GPU.
export type TrackData = {
  name: string;
  file: string;
  // Its file's first work, from which the columns and `convert --from` count.
  file_start_ns: number;
  column_ns: number;
  // The percentage of each column in which it computes, only communicates, only copies, or runs a whole graph.
  uses: number[][];
  // The stretches of time whose events the page has.
  embedded: [number, number][];
  lanes: LaneData[];
};

export type Kind = "kernel" | "communication" | "copy" | "graph" | "range" | "operator" | "module" | "path";

export type TimelineData = {
  length_ns: number;
  has_separate_runs: boolean;
  drift_ns: number;
  longest_work_ns: number;
  tracks: TrackData[];
  path: LaneData | null;
  subjects: [kind: Kind, name: number, detail: string, median_ns: number | null][];
  // Only a kernel has a short one.
  names: [whole: string, short: string][];
};

export type Report = {
  overview: string;
  warnings: string[];
  findings: Finding[];
  timeline: TimelineData;
  typical: Moment | null;
  convert: string;
  is_selection: boolean;
  roofs: Roof[];
  tables: Record<string, TableData>;
};

// A stretch of time, in nanoseconds.
export type Span = { from: number; to: number };
