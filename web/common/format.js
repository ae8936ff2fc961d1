// Numbers and labels as text.

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} value */
export function rounded(value) {
  return Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** @param {string} label */
export function spaced(label) {
  return label.replaceAll("_", " ");
}

/** @param {number} value @param {number} least @param {number} most */
export function clamped(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
