import type { Table } from "../common/table.js";

export type Track = { name: string; file: string; column_ns: number; uses: number[][] };
export type Histogram = { from_ns: number[]; counts: number[] };

/** What ReportToPage() puts in the page. */
export type Report = {
  summary: { kernels: number; time: { elapsed_ns: number } | null; warnings: string[]; findings: string[] };
  files: Table;
  anomalies: Table;
  launches: Table;
  tracks: Track[];
  /** One for each row of tables.shapes. */
  histograms: Histogram[];
  tables: Record<string, Table>;
};
