// The timeline's events, unpacked and stacked in rows.

/**
 * @import { Kind, LaneData, Span, TimelineData } from "../types.js"
 * @typedef {{kind: Kind, name: string, label: string, detail: string, medianNs: ?number}} Subject What many events have in common.
 * @typedef {{lane: Lane, index: number}} TimelineEvent
 */

/**
 * Where streams share a row, they are painted in these layers, and within one in their order. As in a GPU's use,
 * computing hides what runs beside it.
 * @type {((subject: Subject) => boolean)[]}
 */
export const LAYERS = [({ kind }) => kind !== "kernel", ({ kind }) => kind === "kernel"];

/** @param {TimelineData} timeline @returns {Subject[]} */
export function subjectsOf({ subjects, names }) {
  return subjects.map(([kind, name, detail, medianNs]) => ({ kind, name: names[name][0], label: names[name][1] || names[name][0], detail, medianNs }));
}

/** A stream or a thread. An event is a position in its columns. */
export class Lane {
  /** The events of a row do not overlap. A span is in the row above those inside it. @type {number[][]} */
  rows = [];

  /** @param {LaneData} data @param {string} place its name, with its GPU's */
  constructor(data, place) {
    this.data = data;
    this.place = place;
    let start = 0;
    this.starts = Float64Array.from(data.advances_ns, (advance) => (start += advance));
    this.ends = this.starts.map((own, i) => own + data.lengths_ns[i]);
    this.starts.forEach((own, i) => {
      const row = this.rows.find((events) => this.ends[events[events.length - 1]] <= own);
      if (row) row.push(i);
      else this.rows.push([i]);
    });
  }

  /** Whether the event, or the operator that launched it, is among these. @param {number} index @param {?boolean[]} subjects null for all */
  isAmong(index, subjects) {
    return !subjects || subjects[this.data.subjects[index]] || subjects[this.data.launched_for[index]] === true;
  }

  /** Visits a row's events that overlap the span, in order. @param {number[]} row @param {Span} span @param {(index: number) => void} visit */
  forEachIn(row, { from, to }, visit) {
    let [low, high] = [0, row.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[row[middle]] < from) low = middle + 1;
      else high = middle;
    }
    for (let at = low; at < row.length && this.starts[row[at]] <= to; at += 1) visit(row[at]);
  }
}

/**
 * The event at that time, or else the nearest within `reach` of it. Of several, the one that is painted on top.
 * @param {{lane: Lane, row: number[]}[]} rows @param {number} time @param {number} reach @param {Subject[]} subjects
 */
export function eventAt(rows, time, reach, subjects) {
  /** @type {?TimelineEvent} */
  let nearest = null;
  let least = Infinity;
  for (const layer of LAYERS) {
    for (const { lane, row } of rows) {
      lane.forEachIn(row, { from: time - reach, to: time + reach }, (index) => {
        const distance = Math.max(lane.starts[index] - time, time - lane.ends[index], 0);
        if (distance <= least && layer(subjects[lane.data.subjects[index]])) [nearest, least] = [{ lane, index }, distance];
      });
    }
  }
  return /** @type {?TimelineEvent} */ (nearest);
}
