// One GPU's part of the timeline: a row of its use, which opens into its streams and threads.
import { add, addButton } from "../../common/dom.js";
import { Lane } from "./events.js";

/** @import { Span, TrackData } from "../types.js" */

export const SUMMARY_PX = 28;
export const ROW_PX = 19;
const GAP_PX = 4;

export class Track {
  isOpen = false;
  /** From the top of all tracks. */
  top = 0;
  #element;
  #laneLabels;
  #frames;
  /** @type {?HTMLButtonElement} */
  #button = null;

  /** @param {HTMLElement} parent @param {number} number @param {TrackData} data @param {() => void} onToggle */
  constructor(parent, number, data, onToggle) {
    this.number = number;
    this.data = data;
    this.lanes = data.lanes.map((lane) => new Lane(lane, lane.name === data.name ? lane.name : `${data.name}, ${lane.name.toLowerCase()}`));
    /** Every row of every lane, from the top. */
    this.rows = this.lanes.flatMap((lane) => lane.rows.map((row) => ({ lane, row })));
    /** What the first row lays over each other. */
    this.summaryRows = this.rows.filter(({ lane }) => lane.data.is_stream || data.uses.length === 0);
    this.#element = add(parent, "div", "", "track");
    const labels = add(this.#element, "div", "", "labels");
    if (data.uses.length > 0 && this.lanes.length > 0) {
      this.#button = addButton(labels, data.name, () => {
        this.isOpen = !this.isOpen;
        onToggle();
      });
    }
    Object.assign(this.#button ?? add(labels, "span", data.name), { title: data.file, className: "gpu" });
    this.#laneLabels = add(labels, "div");
    this.#frames = add(this.#element, "div", "", "frames");
  }

  get openRows() {
    return this.isOpen ? this.rows : [];
  }

  get height() {
    return SUMMARY_PX + ROW_PX * this.openRows.length + GAP_PX;
  }

  /** @param {number} top */
  layOut(top) {
    this.top = top;
    this.#element.style.height = `${this.height}px`;
    this.#button?.setAttribute("aria-expanded", String(this.isOpen));
    this.#laneLabels.replaceChildren();
    for (const lane of this.isOpen ? this.lanes : []) add(this.#laneLabels, "span", lane.data.name).style.height = `${ROW_PX * lane.rows.length}px`;
  }

  /** The rows that are drawn at a height within the track. @param {number} y */
  rowsAt(y) {
    const position = Math.floor((y - SUMMARY_PX) / ROW_PX);
    return y < SUMMARY_PX ? this.summaryRows : this.openRows.slice(position, position + 1);
  }

  /** @param {(Span & {className: string})[]} frames @param {Span} view */
  showFrames(frames, view) {
    this.#frames.replaceChildren();
    for (const { from, to, className } of frames.filter((frame) => frame.to >= view.from && frame.from <= view.to)) {
      // An edge that is out of view is kept just outside it.
      const [left, right] = [Math.max((from - view.from) / (view.to - view.from), -0.02), Math.min((to - view.from) / (view.to - view.from), 1.02)];
      Object.assign(add(this.#frames, "div", "", className).style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
    }
  }
}
