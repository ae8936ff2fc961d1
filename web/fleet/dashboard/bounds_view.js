// Which applications are memory-bound, tensor-bound or launch-bound?
import { add } from "../../common/dom.js";
import { addMap, percentTick } from "./charts.js";
import {
  BOUND_WORDS, RESERVED_NAMES, applicationsOn, binsIn, boundInWords, gpusInWords, hasOnlyClasses, quantity, rangesOf,
  subjectOf,
} from "./figures.js";
import { lacksDetails } from "./histograms_view.js";
import {
  addAbsence, addApplicationTable, addGrid, chosenRow, explainAbsence, gpusColumn, heatColumn, nameColumn,
} from "./tables.js";

/** @import { Data, Row, View } from "./types.js" */

const MAPPED_APPLICATIONS = 60;
const NAMED_PER_BOUND = 3;

/** Each with its title and the histogram that it comes from. @param {Data} data */
export function pressuresOf(data) {
  return [
    { name: "dram", title: "Mean DRAM throughput", histogram: "dram" },
    { name: "tensor", title: "Mean tensor activity", histogram: "tensor" },
    { name: "idle", title: "Idle time", histogram: "time" },
    { name: "transfers", title: "Exposed transfers", histogram: "time" },
    { name: "short_launches", title: `Launches under ${quantity(data.rules.short_ns, "ns")}`, histogram: "kernel_duration" },
  ];
}

/** @param {Row[]} rows */
function summariseBounds(rows) {
  const named = rows.filter(({ name }) => !RESERVED_NAMES.has(name ?? ""));
  const sentences = [...BOUND_WORDS].flatMap(([bound, words]) => {
    const names = named.filter((row) => row.bound === bound)
      .map(({ name, bound_is_certain }) => `${name}${bound_is_certain || bound === "unmeasured" ? "" : " (uncertain)"}`);
    const more = names.length > NAMED_PER_BOUND ? ` and ${names.length - NAMED_PER_BOUND} more` : "";
    return names.length > 0 ? [`${words[0].toUpperCase()}${words.slice(1)}: ${names.slice(0, NAMED_PER_BOUND).join(", ")}${more}.`] : [];
  });
  return sentences.join("\n") || "No application was released on its own.";
}

/** @param {HTMLElement} parent @param {Data} data @param {Row} row */
function addCounterGrid(parent, data, row) {
  add(parent, "h3", `How the kernel time of ${subjectOf(row.name, row.gpu)} spreads over the map`);
  const bins = binsIn(row, "dram_by_tensor");
  if (!data.layout.dram_by_tensor) {
    addAbsence(parent, `Not measured: this task's ${data.task.layout} layout has each counter only on its own.`);
  } else if (bins.length === 0) {
    addAbsence(parent, row.measured_by.dram_by_tensor ? lacksDetails(data, row.name) : explainAbsence(row, "dram_by_tensor", "both counters"));
  } else {
    add(parent, "p", `A mean can hide phases of both kinds. From ${gpusInWords(row, "dram_by_tensor")}.`);
    addGrid(parent, data.layout.dram_by_tensor, bins, "DRAM throughput");
  }
}

/** @type {View} */
export function showBounds(parent, data, choice) {
  const row = chosenRow(parent, data, choice);
  if (!row) return;
  const all = applicationsOn(data.pooled, choice.gpu).filter(({ name }) => name !== "idle");
  const rows = choice.app === null ? all : [row];
  add(parent, "p", choice.app === null ? summariseBounds(rows) : `${subjectOf(row.name, row.gpu)}: ${boundInWords(row)}.`, "answer");
  const measured = rows.filter(({ pressures }) => "dram" in pressures && "tensor" in pressures);
  const mapped = measured.slice(0, MAPPED_APPLICATIONS);
  if (mapped.length > 0) {
    addMap(parent, mapped, data.rules.busy);
    add(parent, "p", "Larger circles have more GPU-hours, and crosses are error bars." +
      (measured.length < rows.length ? ` Not on the map, for want of counters: ${rows.length - measured.length}.` : "") +
      (mapped.length < measured.length ? ` It has the largest ${mapped.length}.` : ""));
  } else if (rows.some(hasOnlyClasses)) {
    addAbsence(parent, "The DRAM × tensor map needs both counters. They are withheld for an application with few reports in a period.");
  } else {
    addAbsence(parent, "Not measured: the DRAM × tensor map needs both counters. They come from agents on Hopper or later GPUs, " +
      "from PM sampling, or from Nsight Compute's files.");
  }
  addApplicationTable(parent, "Bottlenecks by application", rows, [
    nameColumn("bottlenecks"),
    { title: "Verdict", fill: (cell, one) => add(cell, "span", boundInWords(one), one.bound === "unmeasured" ? "verdict faint" : "verdict") },
    ...pressuresOf(data).map(({ name, title, histogram }) => heatColumn(title, "pressures", name, histogram)),
    gpusColumn("dram", "GPUs with counters"),
    gpusColumn("time", "GPUs traced"),
  ], choice);
  add(parent, "p", `The rule: an application whose GPU is idle or in exposed transfers for ${percentTick(data.rules.waiting)} of the time ` +
    "waits for the larger of the two, and is launch-bound if that is idleness and most of its kernels are short. Otherwise it is bound by " +
    `the busier of DRAM and the tensor cores, if that reaches ${percentTick(data.rules.busy)}. A verdict is uncertain if noise, or a figure that was not measured, could change it. ` +
    `Means come from the middles of bins, so they can be off by a further ${50 / rangesOf(data.layout.dram).length} points.`);
  if (mapped.length > 0) addCounterGrid(parent, data, row);
}
