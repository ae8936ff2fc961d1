// The timeline: all GPUs on one clock, from their use down to single kernels.
import { fieldOf, saveFields } from "../../common/address.js";
import { add, addButton } from "../../common/dom.js";
import { clamped } from "../../common/format.js";
import { onDrag } from "../drag.js";
import { drawAxis } from "./axis.js";
import { describeEvent, listEvents } from "./details.js";
import { eventAt, subjectsOf } from "./events.js";
import { addConvertNote, addLegend } from "./notes.js";
import { Painter } from "./painter.js";
import { Track } from "./track.js";
import { Viewport, around } from "./viewport.js";

/**
 * @import { Report, Span } from "../types.js"
 * @import { TimelineEvent } from "./events.js"
 */

/** Each with its sign, its name and its keys. @type {[string, string, string[], (view: Viewport) => void][]} */
const MOVES = [
  ["+", "Zoom in", ["+", "=", "w"], (view) => view.zoom(2)],
  ["−", "Zoom out", ["-", "s"], (view) => view.zoom(0.5)],
  ["←", "Earlier", ["ArrowLeft", "a"], (view) => view.pan(-0.25)],
  ["→", "Later", ["ArrowRight", "d"], (view) => view.pan(0.25)],
  ["Show all", "Show all", ["0"], (view) => view.showAll()],
];
// Browsers limit how often the address may change, and a list takes longer than a picture.
const SETTLE_MS = 150;
const MOST_OPEN_AT_FIRST = 2;
// A moment of no length is shown with this much time around it.
const POINT_VIEW_NS = 200_000;

/** @returns {?Span & {track: number}} */
function markInAddress() {
  const [track, from, to] = (fieldOf("mark") ?? "").split("_").map(Number);
  return to >= from && Number.isFinite(to - from) ? { track, from, to } : null;
}

/** @param {Span} mark */
function viewOf(mark) {
  return mark.to > mark.from ? around(mark) : { from: mark.from - POINT_VIEW_NS / 2, to: mark.to + POINT_VIEW_NS / 2 };
}

export class Timeline {
  #report;
  #prefix;
  #subjects;
  #mark;
  #view;
  #axis;
  #scroller;
  #canvas;
  #painter;
  #tracks;
  #highlight;
  #tooltip;
  #details;
  #list;
  #listed = "";
  #showCommand;
  #settling = 0;

  /** @param {HTMLElement} section @param {Report} report @param {boolean} isOfPath whether it has the critical path on top, and starts there */
  constructor(section, report, isOfPath) {
    const { timeline, typical } = report;
    this.#report = report;
    this.#prefix = isOfPath ? "path." : "";
    this.#subjects = subjectsOf(timeline);
    this.#mark = isOfPath && typical ? { track: typical.track, from: typical.from_ns, to: typical.to_ns } : markInAddress();
    this.#view = new Viewport(timeline.length_ns, this.#prefix, this.#mark && (isOfPath ? around(this.#mark, 0.02) : viewOf(this.#mark)));
    section.id = "timeline";
    add(section, "p", "Drag across to zoom in, and point at an event or tap it for its details. A GPU's name opens its streams and threads.");
    this.#highlight = this.#addTools(section);
    const frame = add(section, "div", "", "timeline");
    this.#axis = add(frame, "div", "", "ticks");
    this.#scroller = Object.assign(add(frame, "div", "", "tracks"), { tabIndex: 0 });
    this.#scroller.setAttribute("role", "group");
    this.#scroller.setAttribute("aria-label", "Timeline. The keys + and − zoom, and the arrows move. “Events in view” lists what it shows");
    this.#canvas = add(add(this.#scroller, "div", "", "picture"), "canvas");
    this.#painter = new Painter(this.#canvas, this.#subjects);
    this.#tracks = this.#addTracks(isOfPath);
    this.#tooltip = Object.assign(add(frame, "div", "", "tooltip"), { hidden: true });
    this.#tooltip.setAttribute("role", "tooltip");
    this.#details = add(section, "div", "", "chosen");
    this.#details.setAttribute("aria-live", "polite");
    addLegend(section, report, this.#subjects, isOfPath);
    this.#showCommand = addConvertNote(section, report);
    this.#list = add(section, "details");
    add(this.#list, "summary", "Events in view");
    add(this.#list, "div");
    this.#list.addEventListener("toggle", () => this.#listEvents());
    this.#findHighlighted();
    this.#layOut();
    this.#scrollTo(isOfPath ? undefined : this.#tracks.find(({ number }) => number === this.#mark?.track));
    this.#listenToPointer(add(frame, "div", "", "band"));
    this.#listenToKeys();
    this.#scroller.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.#axis);
  }

  /** Returns the field of the text to highlight. @param {HTMLElement} section */
  #addTools(section) {
    const tools = add(section, "div", "", "tools");
    for (const [sign, name, , move] of MOVES) addButton(tools, sign, () => this.#move(move)).setAttribute("aria-label", name);
    const highlight = Object.assign(add(tools, "input"), { type: "search", placeholder: "Highlight", value: fieldOf(`${this.#prefix}highlight`) ?? "" });
    highlight.setAttribute("aria-label", "Highlight events by name");
    highlight.addEventListener("input", () => {
      this.#findHighlighted();
      this.#change();
    });
    return highlight;
  }

  /** @param {boolean} hasPath */
  #addTracks(hasPath) {
    const { tracks, path, length_ns: length } = this.#report.timeline;
    const numbered = [...tracks.entries()].filter(([, { uses }]) => uses.length > 0);
    if (hasPath && path) numbered.unshift([-1, { name: path.name, file: "", file_start_ns: 0, column_ns: 1, uses: [], embedded: [[0, length]], lanes: [path] }]);
    const open = fieldOf(`${this.#prefix}open`)?.split("_").map(Number);
    return numbered.map(([number, data]) => {
      const track = new Track(this.#scroller, number, data, () => {
        saveFields({ [`${this.#prefix}open`]: this.#tracks.filter(({ isOpen }) => isOpen).map((own) => own.number).join("_") || "none" });
        this.#layOut();
      });
      track.isOpen = number >= 0 && (open?.includes(number) ?? (tracks.length <= MOST_OPEN_AT_FIRST || (number === this.#mark?.track && !hasPath)));
      return track;
    });
  }

  #findHighlighted() {
    const text = this.#highlight.value.trim().toLowerCase();
    // A whole label means that one alone, and not all whose names hold it.
    const exact = this.#subjects.map(({ label }) => label.toLowerCase() === text);
    const partial = () => this.#subjects.map(({ name, label }) => `${label}\n${name}`.toLowerCase().includes(text));
    this.#painter.highlighted = text === "" ? null : exact.includes(true) ? exact : partial();
  }

  #layOut() {
    let top = 0;
    for (const track of this.#tracks) {
      track.layOut(top);
      top += track.height;
    }
    this.#draw();
  }

  /** Only as far as it takes to see its beginning. @param {Track | undefined} track */
  #scrollTo(track) {
    const { clientHeight } = this.#scroller;
    if (track) this.#scroller.scrollTop = track.top + Math.min(track.height, clientHeight / 2) - clientHeight;
    this.#draw();
  }

  #draw() {
    const view = this.#view;
    const { scrollTop, clientHeight } = this.#scroller;
    this.#canvas.style.height = `${clientHeight}px`;
    this.#painter.paint(this.#tracks, view, scrollTop);
    drawAxis(this.#axis, view, this.#canvas.clientWidth);
    const anomalies = this.#report.tables.anomalies.rows.map(({ moment }) => ({ track: moment.track, from: moment.from_ns, to: moment.to_ns, className: "anomaly" }));
    const frames = this.#mark && this.#prefix === "" ? [...anomalies, { ...this.#mark, className: "mark" }] : anomalies;
    for (const track of this.#tracks) {
      const own = frames.filter((frame) => frame.track === track.number);
      if (own.length > 0) track.showFrames(own, view);
    }
    this.#showCommand(view);
    this.#tooltip.hidden = true;
  }

  /** @param {(view: Viewport) => void} move */
  #move(move, mayRepeat = false) {
    move(this.#view);
    this.#change(mayRepeat);
  }

  /** @param {boolean} mayRepeat whether more changes may follow at once, as while a key is held */
  #change(mayRepeat = false) {
    const save = () => saveFields({ ...this.#view.fields, [`${this.#prefix}highlight`]: this.#highlight.value });
    this.#draw();
    if (!mayRepeat) save();
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      // A link may have replaced this timeline meanwhile.
      if (!this.#canvas.isConnected) return;
      if (mayRepeat) save();
      this.#listEvents();
    }, SETTLE_MS);
  }

  #listEvents() {
    // The reader's place in the list is kept while nothing changes.
    const subject = JSON.stringify([this.#view.from, this.#view.to, this.#highlight.value]);
    if (!this.#list.open || subject === this.#listed) return;
    this.#listed = subject;
    const lanes = this.#tracks.flatMap((track) => track.lanes);
    listEvents(/** @type {HTMLElement} */ (this.#list.lastChild), lanes, this.#view, this.#subjects, this.#painter.highlighted, {
      title: "Details",
      fill: (cell, { event }) => addButton(cell, "Show", () => {
        this.#choose(event);
        this.#details.querySelector("button")?.focus();
      }).classList.add("show"),
    });
  }

  /** @param {?TimelineEvent} event */
  #choose(event) {
    this.#painter.chosen = event;
    this.#details.replaceChildren();
    if (event) {
      describeEvent(this.#details, event, this.#subjects, true);
      const span = { from: event.lane.starts[event.index], to: event.lane.ends[event.index] };
      addButton(add(this.#details, "div", "", "tools"), "Zoom to it", () => this.#move((view) => view.show(viewOf(span))));
    }
    this.#draw();
  }

  /** How far across the picture a place in the window is. @param {number} x */
  #fractionAt(x) {
    const { left, width } = this.#canvas.getBoundingClientRect();
    return (x - left) / width;
  }

  /** @param {PointerEvent} pointer */
  #eventAt({ clientX, clientY, pointerType }) {
    const y = clientY - this.#canvas.getBoundingClientRect().top + this.#scroller.scrollTop;
    const track = this.#tracks.find(({ top, height }) => y >= top && y < top + height);
    const [fraction, view] = [this.#fractionAt(clientX), this.#view];
    if (!track || fraction < 0 || fraction > 1) return null;
    const reach = ((pointerType === "touch" ? 12 : 3) * (view.to - view.from)) / this.#canvas.clientWidth;
    return eventAt(track.rowsAt(y - track.top), view.timeAt(fraction), reach, this.#subjects);
  }

  /** @param {PointerEvent} pointer */
  #showTooltip(pointer) {
    const event = pointer.buttons === 0 ? this.#eventAt(pointer) : null;
    this.#tooltip.hidden = !event;
    if (!event) return;
    describeEvent(this.#tooltip, event, this.#subjects, false);
    const { width, height } = this.#tooltip.getBoundingClientRect();
    const top = pointer.clientY + 16 + height > innerHeight ? pointer.clientY - 12 - height : pointer.clientY + 16;
    Object.assign(this.#tooltip.style, { left: `${clamped(pointer.clientX + 12, 0, document.documentElement.clientWidth - width - 4)}px`, top: `${top}px` });
  }

  /** @param {HTMLElement} band shows what a drag has covered */
  #listenToPointer(band) {
    /** @param {number} x */
    const across = (x) => clamped(this.#fractionAt(x), 0, 1);
    const hideBand = () => band.style.removeProperty("width");
    onDrag(this.#scroller, "clientX", {
      move: (from, to) => Object.assign(band.style, {
        left: `${this.#axis.offsetLeft + across(from) * this.#canvas.clientWidth}px`, width: `${(across(to) - across(from)) * this.#canvas.clientWidth}px`,
      }),
      end: (from, to) => {
        hideBand();
        if (across(to) > across(from)) this.#move((view) => view.show({ from: view.timeAt(across(from)), to: view.timeAt(across(to)) }));
      },
      tap: (pointer) => this.#fractionAt(pointer.clientX) >= 0 && this.#choose(this.#eventAt(pointer)),
      cancel: hideBand,
    });
    this.#scroller.addEventListener("pointermove", (pointer) => this.#showTooltip(pointer));
    this.#scroller.addEventListener("pointerleave", () => Object.assign(this.#tooltip, { hidden: true }));
    // A touchpad's pinch comes as a wheel with Ctrl.
    this.#scroller.addEventListener("wheel", (wheel) => {
      const isZoom = wheel.ctrlKey || wheel.metaKey;
      if (!isZoom && Math.abs(wheel.deltaX) <= Math.abs(wheel.deltaY)) return;
      wheel.preventDefault();
      this.#move((view) => isZoom ? view.zoom(2 ** (-clamped(wheel.deltaY, -50, 50) / 70), across(wheel.clientX)) : view.pan(wheel.deltaX / this.#canvas.clientWidth), true);
    }, { passive: false });
  }

  #listenToKeys() {
    this.#scroller.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#choose(null);
      const move = MOVES.find(([, , keys]) => keys.includes(event.key))?.[3];
      if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#move(move, event.repeat);
    });
  }
}
