// Downloads of what a page shows.
import { add } from "./dom.js";

/** @typedef {Record<string, string | number | boolean | null | undefined>} Line */

/** Text is quoted, and never taken for a formula. @param {Line[]} lines */
function toCsv(lines) {
  const keys = [...new Set(lines.flatMap((line) => Object.keys(line)))];
  /** @param {Line[string]} value */
  const cell = (value) => typeof value === "string" ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : value ?? "";
  return [keys, ...lines.map((line) => keys.map((key) => cell(line[key])))].map((cells) => `${cells.join(",")}\r\n`).join("");
}

/** The file is made only when it is asked for. @param {HTMLElement} parent @param {string} text @param {string} file @param {() => Line[]} lines */
export function addCsvLink(parent, text, file, lines) {
  const link = Object.assign(add(parent, "a", text), { href: "#", download: file });
  link.addEventListener("click", () => {
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob([toCsv(lines())], { type: "text/csv" }));
  });
  return link;
}
