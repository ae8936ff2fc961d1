// A value as text, in one of the units of present::Unit.

const BYTES = [" B", " kB", " MB", " GB", " TB"];

/** @param {number} value @param {string[]} units Each a thousand times the one before. */
function scaled(value, units) {
  let size = 0;
  while (Math.abs(value) >= 999.5 * 1000 ** size && size + 1 < units.length) size += 1;
  const number = value / 1000 ** size;
  return `${Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(3))}${units[size]}`;
}

/** @param {any} value @returns {string} */
export function valueText(value, unit = "plain") {
  if (value === null || value === undefined) return "–";
  if (Array.isArray(value)) return value.every(Number.isFinite) ? value.join("×") : JSON.stringify(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return String(value);
  switch (unit) {
    case "identifier": return String(value);
    case "nanoseconds": return scaled(value, [" ns", " µs", " ms", " s"]);
    case "bytes": return scaled(value, BYTES);
    case "bytes_per_second": return `${scaled(value, BYTES)}/s`;
    case "operations": return scaled(value, ["", " k", " M", " G", " T", " P"]);
    case "share": return `${(100 * value).toFixed(1)}%`;
    case "change": return `${value > 0 ? "+" : ""}${(100 * value).toFixed(1)}%`;
    case "percent": return `${value.toFixed(0)}%`;
    case "ratio": return value.toFixed(2);
    default: return Number.isInteger(value) ? value.toLocaleString("en") : String(Number(value.toPrecision(3)));
  }
}
