// What a command printed, in a form that is the same on every machine and reads well in a diff.

const WIDTH = 120;
// The last digits of a sum of doubles depend on the compiler and on the order of its terms.
const DIGITS = 9;
const PROGRESS_BAR = /^.* \[[#.]+\] \d+\/\d+\n/gm;

/** @param {number} number */
const rounded = (number) => (Number.isInteger(number) ? number : Number(number.toPrecision(DIGITS)));

/** Fills lines with `items`. One that has several lines stands alone. @param {string[]} items @param {string} indent */
function filled(items, indent) {
  /** @type {string[]} */
  const lines = [];
  for (const item of items) {
    const last = lines.at(-1);
    const fits = last !== undefined && !`${last}${item}`.includes("\n") && last.length + item.length + 2 <= WIDTH;
    if (fits) lines[lines.length - 1] += `, ${item}`;
    else lines.push(indent + item);
  }
  return lines.join(",\n");
}

/** JSON with sorted keys, since their order means nothing. @param {any} value @returns {string} */
function layOut(value, indent = "") {
  if (typeof value === "number") return JSON.stringify(rounded(value));
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const inner = `${indent} `;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const items = Array.isArray(value)
    ? value.map((item) => layOut(item, inner))
    : Object.keys(value).sort().map((key) => `${JSON.stringify(key)}: ${layOut(value[key], inner)}`);
  const line = open + items.join(", ") + close;
  if (!line.includes("\n") && indent.length + line.length <= WIDTH - 20) return line;
  return `${open}\n${filled(items, inner)}\n${indent}${close}`;
}

/** @param {string} command @param {{status: number | string, stdout: string, stderr: string}} result */
export function transcriptOf(command, { status, stdout, stderr }) {
  let output = command.endsWith("--json") && stdout
    ? `${layOut(JSON.parse(stdout))}\n`
    : stdout.replace(/\d+\.\d{10,}/g, (number) => `${rounded(Number(number))}`).replaceAll("\r\n", "\\r\n");
  // A report is for the period that is open now.
  if (command.startsWith("preview")) output = output.replace(/(period"?:? +)\d+/, "$1NOW");
  const errors = stderr.replace(PROGRESS_BAR, "").replace(/^(?=.)/gm, "[stderr] ");
  return `$ penrose ${command}\n${output}${errors}${status === 0 ? "" : `[exit status ${status}]\n`}`;
}
