// Paints the tracks that are in sight.
import { PALETTE, themeColour } from "../../common/chart.js";
import { clamped } from "../../common/format.js";
import { LAYERS } from "./events.js";
import { ROW_PX, SUMMARY_PX } from "./track.js";

/**
 * @import { Kind, Span } from "../types.js"
 * @import { Lane, Subject, TimelineEvent } from "./events.js"
 * @import { Track } from "./track.js"
 */

export const USES = ["computing", "only communicating", "only copying", "in a whole graph"];
/** Those of work are the hues of its use. @type {Record<Kind, number>} */
const HUES = { kernel: 215, communication: 30, copy: 155, graph: 338, range: 265, operator: 72, module: 185, path: 0 };
/** @type {Record<string, number>} */
const PATH_HUES = { compute: HUES.kernel, communication: HUES.communication, copy: HUES.copy, host: HUES.range, launch: HUES.operator };
// Wider columns of use look like blocks, and give way to the events.
const WIDEST_COLUMN_PX = 3;
const NARROWEST_LABEL_PX = 28;
const CHARACTER_PX = 5.6;
// Work that is far thinner than a pixel still shows.
const FAINTEST = 0.3;
// How strong an event is while others are highlighted.
const FADED = 0.25;

/** Light in both themes, under dark text. Its shade tells it from its neighbours. @param {Subject} subject */
export function colourOf({ kind, name }) {
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 200); i += 1) hash = (31 * hash + name.charCodeAt(i)) % 9973;
  if (kind === "path") return name in PATH_HUES ? `hsl(${PATH_HUES[name]} 70% 72%)` : "hsl(0 0% 72%)";
  return `hsl(${HUES[kind] + (hash % 21) - 10} 68% ${71 + (hash % 13)}%)`;
}

export class Painter {
  /** By subject; null if nothing is sought. @type {?boolean[]} */
  highlighted = null;
  /** @type {?TimelineEvent} */
  chosen = null;
  #canvas;
  #context;
  #subjects;
  #colours;
  #theme = { page: themeColour("page"), ink: themeColour("ink"), line: themeColour("line"), muted: themeColour("muted") };
  /** @type {Span} */
  #view = { from: 0, to: 1 };
  #width = 1;

  /** @param {HTMLCanvasElement} canvas @param {Subject[]} subjects */
  constructor(canvas, subjects) {
    this.#canvas = canvas;
    this.#subjects = subjects;
    this.#colours = subjects.map(colourOf);
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /** @param {Track[]} tracks @param {Span} view @param {number} scrollTop */
  paint(tracks, view, scrollTop) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.#view = view;
    this.#width = width;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.#context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.#context, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    for (const track of tracks) {
      const top = track.top - scrollTop;
      if (top + track.height < 0 || top > height) continue;
      this.#paintSummary(track, top + 1, SUMMARY_PX - 3);
      this.#paintAbsence(track, top + SUMMARY_PX, ROW_PX * track.openRows.length);
      track.openRows.forEach(({ lane, row }, i) => {
        const y = top + SUMMARY_PX + ROW_PX * i;
        if (y > -ROW_PX && y < height) this.#paintRow(lane, row, view, y, ROW_PX - 1);
      });
    }
  }

  /** Kept near the canvas, which draws huge shapes badly. @param {number} ns */
  #x(ns) {
    const x = ((ns - this.#view.from) / (this.#view.to - this.#view.from)) * this.#width;
    return clamped(x, -2, this.#width + 2);
  }

  /** @param {string} colour @param {number} from @param {number} to @param {number} y @param {number} height */
  #fill(colour, from, to, y, height) {
    this.#context.fillStyle = colour;
    this.#context.fillRect(this.#x(from), y, this.#x(to) - this.#x(from), height);
  }

  /** @param {Track} track @param {number} y @param {number} height */
  #paintSummary(track, y, height) {
    const view = this.#view;
    this.#fill(this.#theme.page, view.from, view.to, y, height);
    this.#paintUses(track, y, height);
    const columnPx = (track.data.column_ns / (view.to - view.from)) * this.#width;
    if (columnPx <= WIDEST_COLUMN_PX && track.data.uses.length > 0 && !this.highlighted) return;
    for (const [from, to] of track.data.embedded) {
      const span = { from: Math.max(from, view.from), to: Math.min(to, view.to) };
      if (span.from >= span.to) continue;
      this.#fill(this.#theme.page, span.from, span.to, y, height);
      for (const layer of LAYERS) {
        for (const { lane, row } of track.summaryRows) this.#paintRow(lane, row, span, y, height, layer);
      }
    }
  }

  /** Stacked, with a step for each column or pixel. @param {Track} track @param {number} y @param {number} height */
  #paintUses({ data: { uses, column_ns: columnNs, file_start_ns: start } }, y, height) {
    const { from, to } = this.#view;
    const end = Math.min(Math.ceil((to - start) / columnNs), uses[0]?.length ?? 0);
    const step = Math.ceil((to - from) / this.#width / columnNs);
    for (let column = Math.max(Math.floor((from - start) / columnNs), 0); column < end; column += step) {
      const stop = Math.min(column + step, end);
      const [left, right] = [column, stop].map((edge) => Math.round(this.#x(start + edge * columnNs)));
      let bottom = y + height;
      uses.forEach((percentages, use) => {
        let sum = 0;
        for (let at = column; at < stop; at += 1) sum += percentages[at];
        const own = Math.min((height * sum) / (100 * (stop - column)), bottom - y);
        bottom -= own;
        this.#context.fillStyle = PALETTE[use];
        if (own > 0) this.#context.fillRect(left, bottom, right - left, own);
      });
    }
  }

  /** Greys the times whose events the page lacks, so that they do not look idle. @param {Track} track @param {number} y @param {number} height */
  #paintAbsence(track, y, height) {
    let from = 0;
    for (const [start, end] of height > 0 ? [...track.data.embedded, [Infinity, Infinity]] : []) {
      this.#fill(this.#theme.line, from, start, y, height);
      const [left, right] = [Math.max(this.#x(from), 0), this.#x(start)];
      this.#context.fillStyle = this.#theme.muted;
      if (right - left > 110) this.#context.fillText("not in this page", left + 6, y + ROW_PX / 2);
      from = end;
    }
  }

  /**
   * Events that share a pixel become one line, as strong as they are long.
   * @param {Lane} lane @param {number[]} row @param {Span} span @param {number} y @param {number} height
   * @param {(subject: Subject) => boolean} isWanted
   */
  #paintRow(lane, row, span, y, height, isWanted = () => true) {
    const context = this.#context;
    const pixel = { x: -1, cover: 0, index: 0 };
    const flush = () => {
      if (pixel.cover === 0) return;
      context.globalAlpha = this.highlighted ? this.#strengthOf(lane, pixel.index) : clamped(pixel.cover, FAINTEST, 1);
      context.fillStyle = this.#colours[lane.data.subjects[pixel.index]];
      context.fillRect(pixel.x, y, 1, height);
    };
    lane.forEachIn(row, span, (index) => {
      const subject = lane.data.subjects[index];
      if (!isWanted(this.#subjects[subject])) return;
      const [left, right] = [this.#x(lane.starts[index]), this.#x(lane.ends[index])];
      if (right - left >= 1) {
        context.globalAlpha = this.#strengthOf(lane, index);
        this.#paintEvent(subject, left, right, y, height);
      } else if (Math.floor(left) === pixel.x) {
        pixel.cover += right - left;
        if (this.highlighted && lane.isAmong(index, this.highlighted)) pixel.index = index;
      } else {
        flush();
        Object.assign(pixel, { x: Math.floor(left), cover: Math.max(right - left, Number.MIN_VALUE), index });
      }
    });
    flush();
    context.globalAlpha = 1;
    const { chosen } = this;
    if (chosen?.lane !== lane || !row.includes(chosen.index)) return;
    Object.assign(context, { strokeStyle: this.#theme.ink, lineWidth: 2 });
    context.strokeRect(this.#x(lane.starts[chosen.index]), y + 1, this.#x(lane.ends[chosen.index]) - this.#x(lane.starts[chosen.index]), height - 2);
  }

  /** @param {Lane} lane @param {number} index */
  #strengthOf(lane, index) {
    return lane.isAmong(index, this.highlighted) ? 1 : FADED;
  }

  /** @param {number} subject @param {number} left @param {number} right @param {number} y @param {number} height */
  #paintEvent(subject, left, right, y, height) {
    const context = this.#context;
    context.fillStyle = this.#colours[subject];
    context.fillRect(left, y, right - left - (right - left > 4 ? 0.5 : 0), height);
    const [start, room] = [Math.max(left, 0) + 3, Math.min(right, this.#width) - Math.max(left, 0) - 6];
    if (room < NARROWEST_LABEL_PX) return;
    const { label, kind, detail } = this.#subjects[subject];
    const text = kind === "path" || kind === "range" ? `${label}${detail && `, ${detail}`}` : label;
    const fitting = Math.floor(room / CHARACTER_PX);
    context.fillStyle = context.globalAlpha < 1 ? this.#theme.muted : "#10151d";
    context.globalAlpha = 1;
    context.fillText(text.length > fitting ? `${text.slice(0, fitting - 1)}…` : text, start, y + height / 2, room);
  }
}
