// What PageData in src/fleet/dashboard/page.cc gives the page. Errors are 95% half-widths.
export type Estimate = { value: number; error: number };
export type Shares = Record<string, number>;
export type Group = "time_by_class" | "time_by_precision" | "time_by_family" | "time_by_library" | "pressures";
export type Axis = { labels?: string[]; unit?: string; title?: string } & Record<`edges_${string}`, number[]>;
export type Histogram = Axis & { title: string; share_of: string; rows?: Axis };

// Null except for an application whose speed can be read.
export type Speed = { launches_per_s: number | null; launches_per_s_error: number | null };
export type DriverSpeed = Speed & { driver: string; share: number; share_error: number };

// A share of wall time, and its range.
export type Range = { likely: number; low: number; high: number };

export type Row = Record<Group | `${Group}_error`, Shares> & Speed & {
  // Null for all applications together, and for all models together.
  name: string | null;
  gpu: string | null;
  reports: number;
  reports_error: number;
  released_periods: number;
  pooled_periods: number;
  traced_share: number | null;
  traced_share_error: number | null;
  gpu_hours: number;
  gpu_hours_error: number;
  gpu_hours_share: number;
  gpu_hours_share_error: number;
  speed_by_driver: DriverSpeed[];
  bound: string;
  bound_is_certain: boolean;
  confidential_share: number | null;
  confidential_share_error: number | null;
  // Only `pooled` has these two.
  wall_time: Record<"family" | "hardware", Partial<Record<string, Range>>>;
  counted_share: number;
  // These three are by histogram, and lack those that were not measured.
  measured_by: Partial<Shares>;
  withheld: Partial<Shares>;
  // Null for an application too small to come with them. `before` and `after` have only the time and the durations.
  histograms: Partial<Record<string, { share: number[]; error: number[] }>> | null;
};

export type Span = { start: string; end: string; last_period: number; periods: number; missing: number };
export type Pooling = { span: Span | null; names: string[]; rows: Row[] };
export type Details = Record<"pooled" | "before" | "after", Row[]>;

export type Change = Record<"name" | "first" | "second" | "kind" | "member", string> &
  Record<"first_value" | "second_value" | "change" | "error", number> & { gpu: string | null; driver: string | null };
export type Changes = { comparisons: number; false_alarm_chance: number; changes: Change[] };

// A group is null if it was not measured, and lacks what is shown as 0.
export type TrendRow = { gpu: string | null } & Record<Exclude<Group, "pressures">, Partial<Record<string, Estimate>> | null>;
export type Step = { span: Span; rows: TrendRow[] };
export type LiveStatus = { revision: string; poll_seconds: number; is_query_refused?: boolean };

export type Data = {
  task: { id: string; version: number; layout: string; scheme: string; period_seconds: number; epsilon: number | null; privacy: string };
  note: string;
  rules: { threshold: number; waiting: number; busy: number; short_ns: number };
  layout: Record<string, Histogram>;
  stored: Span | null;
  is_readable: boolean;
  quarantined: { period: number; name: string; gpu: string; reason: string }[];
  pooled: Pooling;
  before: Pooling;
  after: Pooling;
  changes: Partial<Record<string, Changes>>;
  trends: Step[];
  former_names: Record<string, string>;
  live?: LiveStatus;
};

// What the URL's fragment chooses.
export type Choice = { view: string; app: string | null; gpu: string | null } & Record<
  "first" | "second" | "by" | "class" | "family" | "factor" | "bandwidth" | "tensor" | "launch" | "link" | "all",
  string | null
>;
export type View = (parent: HTMLElement, data: Data, choice: Choice) => void;
export type { Column } from "../../common/table.js";
