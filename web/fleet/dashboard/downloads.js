// The footer, with the figures on screen as CSV.
import { withFields } from "../../common/address.js";
import { addCsvLink } from "../../common/csv.js";
import { add, byId } from "../../common/dom.js";
import { applicationsOn, binsIn, findRow, hasLadder, rankedFigures } from "./figures.js";
import { serverUrl } from "./state.js";

/** @import { Axis, Choice, Data, Group, Row } from "./types.js" */
/** @import { Line } from "../../common/csv.js" */

/** @type {[Group, string][]} each with what its columns are called */
const GROUPS = [["time_by_class", "class"], ["time_by_precision", "precision"], ["time_by_library", "library"], ["pressures", "pressure"]];

/** @param {Row} row */
function namesOf(row) {
  return { application: row.name ?? "fleet", gpu: row.gpu ?? "all" };
}

/** @param {Row} row @returns {Line} */
function applicationLine(row) {
  const { released_periods, reports, reports_error, gpu_hours, gpu_hours_error, gpu_hours_share, gpu_hours_share_error, bound } = row;
  const figures = GROUPS.flatMap(([group, noun]) => Object.keys(row[group]).flatMap((name) =>
    [[`${noun}_${name}`, row[group][name]], [`${noun}_${name}_error`, row[`${group}_error`][name]]]));
  return {
    ...namesOf(row), released_periods, reports, reports_error, gpu_hours, gpu_hours_error, gpu_hours_share, gpu_hours_share_error, bound,
    ...Object.fromEntries(figures), launches_per_s: row.launches_per_s, launches_per_s_error: row.launches_per_s_error,
  };
}

/** @param {Axis | undefined} axis */
function binsOf(axis) {
  const edges = axis?.unit ? axis[`edges_${axis.unit}`] : [];
  return axis?.labels?.map((label) => [label, null, null]) ?? edges.slice(1).map((end, i) => [null, edges[i], end]);
}

/** In the columns of the API's CSV. @param {Data} data @param {Row} row @returns {Line[]} */
function binLines(data, row) {
  return Object.entries(data.layout).flatMap(([histogram, axis]) => {
    const [columns, rows] = [binsOf(axis), binsOf(axis.rows)];
    const bins = histogram === "family"
      ? rankedFigures(row, "time_by_family").map((figure) => ({ ...figure, index: axis.labels?.indexOf(figure.name) ?? 0 }))
      : binsIn(row, histogram).map((bin, index) => ({ ...bin, index }));
    return bins.map(({ value, error, index }) => {
      const [row_label, row_from, row_to] = rows[Math.floor(index / columns.length)] ?? [];
      const [label, from, to] = columns[index % columns.length];
      return {
        ...namesOf(row), reports: row.reports, gpu_hours: row.gpu_hours, histogram, measured_by: row.measured_by[histogram],
        row_label, row_from, row_to, label, from, to, unit: axis.unit, share: value, error,
      };
    });
  });
}

/** @param {Data} data @param {?string} gpu @returns {Line[]} */
function trendLines(data, gpu) {
  return data.trends.flatMap(({ span: { start, end }, rows }) => rows.filter((row) => row.gpu === gpu).flatMap((row) =>
    /** @type {const} */ (["precision", "library", "family"]).flatMap((kind) =>
      Object.entries(row[`time_by_${kind}`] ?? {}).map(([name, share]) => ({ start, end, gpu: gpu ?? "all", kind, name, share: share?.value, error: share?.error })))));
}

/** The rows that the view is of, each with the columns that tell it from the other. @param {Data} data @param {Choice} choice */
function rowsOnShow(data, { view, app, gpu, first, second }) {
  /** @type {[Line, Row | undefined][]} */
  let rows = [[{}, findRow(data.pooled, view === "hours" ? null : app, gpu)]];
  if (view === "times") rows = /** @type {const} */ (["before", "after"]).map((span) => [{ span }, findRow(data[span], app, gpu)]);
  if (view === "models") rows = [first, second].map((model) => [{}, model === null ? undefined : findRow(data.pooled, app, model)]);
  return rows.flatMap(([side, row]) => row ? [{ side, row }] : []);
}

/** @param {Data} data @param {Choice} choice @returns {[string, () => Line[]][]} each with its name */
function tablesOnShow(data, choice) {
  if (!data.pooled.span) return [];
  if (choice.view === "changes") return [["changes", () => data.changes[choice.by ?? "time"]?.changes ?? []]];
  if (choice.view === "trends") return [["trends", () => trendLines(data, choice.gpu)]];
  const rows = rowsOnShow(data, choice);
  if (rows.length === 0) return [];
  const listsAll = rows[0].row.name === null && !["times", "models"].includes(choice.view);
  return [
    ["applications", () => listsAll ? applicationsOn(data.pooled, choice.gpu).map(applicationLine) : rows.map(({ side, row }) => ({ ...side, ...applicationLine(row) }))],
    ["histograms", () => rows.flatMap(({ side, row }) => binLines(data, row).map((line) => ({ ...side, ...line })))],
  ];
}

/** @param {HTMLElement} parent @param {Data} data @param {Choice} choice */
function addServerLinks(parent, data, { app, gpu }) {
  const query = withFields(location.search, { application: app, gpu, group: app !== null && gpu === null ? "application" : null, ...data.is_readable ? { last: "auto" } : {} });
  parent.append(" From the collector: ");
  Object.assign(add(parent, "a", "this dashboard as one file"), { href: serverUrl("v1/results.html", query), download: "penrose-results.html" });
  parent.append(" · ");
  Object.assign(add(parent, "a", "JSON"), { href: serverUrl("v1/results", query), download: "penrose-results.json" });
}

/** @param {Data} data @param {Choice} choice */
export function showFooter(data, choice) {
  byId("task").textContent = `Task ${data.task.id}, ${data.task.layout} layout.`;
  for (const note of document.querySelectorAll("footer [data-version]")) {
    note.toggleAttribute("hidden", note.getAttribute("data-version") !== (hasLadder(data) ? "2" : "1"));
  }
  const downloads = byId("downloads");
  downloads.replaceChildren();
  const tables = tablesOnShow(data, choice);
  if (tables.length === 0) return;
  downloads.append("Download what is shown:");
  tables.forEach(([what, lines], i) => {
    downloads.append(i === 0 ? " " : " · ");
    addCsvLink(downloads, `${what} as CSV`, `penrose-${what}.csv`, lines);
  });
  downloads.append(".");
  if (data.live) addServerLinks(downloads, data, choice);
}
