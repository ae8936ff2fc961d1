// The stretch of time that is in view.
import { fieldOf } from "../../common/address.js";
import { clamped } from "../../common/format.js";

/** @import { Span } from "../types.js" */

const NARROWEST_NS = 100;

/** With room on both sides. @param {Span} span @returns {Span} */
export function around({ from, to }, margin = 0.5) {
  return { from: from - margin * (to - from), to: to + margin * (to - from) };
}

/** It never leaves the trace. */
export class Viewport {
  from = 0;
  to;
  #length;
  #prefix;

  /** @param {number} length of the trace @param {string} prefix of its fields in the address @param {?Span} unlessSaved */
  constructor(length, prefix, unlessSaved) {
    this.to = length;
    this.#length = length;
    this.#prefix = prefix;
    const [from, to] = ["from", "to"].map((name) => Number(fieldOf(prefix + name) ?? NaN));
    this.show(to > from && Number.isFinite(to - from) ? { from, to } : unlessSaved ?? this);
  }

  get fields() {
    return { [`${this.#prefix}from`]: String(this.from), [`${this.#prefix}to`]: String(this.to) };
  }

  /** @param {number} fraction of the way across */
  timeAt(fraction) {
    return this.from + clamped(fraction, 0, 1) * (this.to - this.from);
  }

  /** @param {Span} span */
  show({ from, to }) {
    const width = Math.min(Math.max(Math.round(to - from), NARROWEST_NS), this.#length);
    this.from = clamped(Math.round((from + to - width) / 2), 0, this.#length - width);
    this.to = this.from + width;
  }

  showAll() {
    this.show({ from: 0, to: this.#length });
  }

  /** The time at `fraction` of the way across stays in place. @param {number} factor above 1 to zoom in */
  zoom(factor, fraction = 0.5) {
    const [fixed, width] = [this.timeAt(fraction), Math.max((this.to - this.from) / factor, NARROWEST_NS)];
    this.show({ from: fixed - fraction * width, to: fixed + (1 - fraction) * width });
  }

  /** @param {number} widths */
  pan(widths) {
    const shift = widths * (this.to - this.from);
    this.show({ from: this.from + shift, to: this.to + shift });
  }
}
