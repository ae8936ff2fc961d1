// Draws a table that present::Table::ToPageData() describes.
import { add } from "./dom.js";
import { valueText } from "./units.js";

/**
 * @typedef {Record<string, any>} Row
 * @typedef {{key: string, title: string, unit: string}} Column
 * @typedef {{title: string, columns: Column[], shown: string[], row_count: number, rows: Row[]}} Table
 */

const OPEN_ROWS = 10;

/** Those of the columns that have something in them. @param {Table} table @param {string[]} keys */
export function columnsOf(table, keys = table.shown) {
  return keys.flatMap((key) => table.columns.filter((column) => column.key === key))
    .filter(({ key }) => table.rows.some((row) => row[key] !== null));
}

/** @param {Row} row @param {Column} column @returns {string} */
export function cellText(row, { key, unit }) {
  return row[`${key}_text`] ?? valueText(row[key], unit);
}

/** Returns the rows' elements. @param {HTMLElement} parent @param {Table} table */
export function addTable(parent, table) {
  const columns = columnsOf(table);
  const classes = columns.map(({ key, unit }) => {
    if (unit === "sentence") return "sentence";
    return table.rows.some((row) => typeof row[key] === "string") ? "" : "number";
  });
  const element = add(add(parent, "div", "", "scroll"), "table");
  const head = add(add(element, "thead"), "tr");
  columns.forEach((column, i) => add(head, "th", column.title, classes[i]));
  const body = add(element, "tbody");
  const lines = table.rows.map((row, place) => {
    const line = add(body, "tr");
    line.hidden = place >= OPEN_ROWS;
    columns.forEach((column, i) => {
      const cell = add(line, "td", cellText(row, column), classes[i]);
      if (`${column.key}_text` in row) cell.title = row[column.key];
    });
    return line;
  });
  if (lines.length > OPEN_ROWS) {
    const more = add(add(parent, "p"), "button", `Show ${lines.length - OPEN_ROWS} more`);
    more.addEventListener("click", () => {
      for (const line of lines) line.hidden = false;
      more.remove();
    });
  }
  return lines;
}

/** With its title, unless it has no rows. @param {HTMLElement} parent @param {Table} table */
export function addTableSection(parent, table) {
  if (table.rows.length === 0) return;
  const section = add(parent, "section");
  add(section, "h2", table.title);
  if (table.row_count > table.rows.length) {
    add(section, "p", `The first ${table.rows.length} of ${table.row_count.toLocaleString("en")}; --json and --csv have all.`);
  }
  addTable(section, table);
}
