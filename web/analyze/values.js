// A report's values as text, with their units.

/** @param {number} value @param {string[]} units Each a thousand times the one before. */
function scaled(value, units) {
  let size = 0;
  while (Math.abs(value) >= 999.5 * 1000 ** size && size + 1 < units.length) size += 1;
  const number = value / 1000 ** size;
  return `${Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(3))}${units[size]}`;
}

/** A key's ending tells its unit. @param {string} key @param {any} value @returns {string} */
export function valueText(key, value) {
  if (value === null) return "–";
  if (Array.isArray(value)) return value.join("×");
  if (typeof value !== "number") return String(value);
  if (key.endsWith("_ns")) return scaled(value, [" ns", " µs", " ms", " s"]);
  if (key.endsWith("share")) return `${(100 * value).toFixed(1)}%`;
  if (key.endsWith("percent")) return `${value.toFixed(0)}%`;
  if (key.includes("bytes")) return scaled(value, [" B", " kB", " MB", " GB", " TB"]) + (key.endsWith("_s") ? "/s" : "");
  if (key.startsWith("flops")) return scaled(value, ["", " k", " M", " G", " T", " P"]);
  if (["rank", "device", "stream"].includes(key)) return String(value);
  return Number.isInteger(value) ? value.toLocaleString("en") : String(Number(value.toPrecision(3)));
}
