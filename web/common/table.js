// The table of every page. On a narrow screen each row becomes a card, so that no figure is hidden.
import { add } from "./dom.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {(cell: HTMLElement, item: Item) => unknown} fill
 * @property {boolean} [isNumber]
 */

/**
 * Replaces the table's rows. The first column heads them.
 * @template Item
 * @param {HTMLTableElement} table @param {Item[]} items @param {Column<Item>[]} columns
 */
export function fillTable(table, items, columns) {
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const item of items) {
    const row = add(body, "tr");
    columns.forEach((column, i) => {
      const cell = add(row, i === 0 ? "th" : "td", "", column.isNumber ? "number" : "");
      if (i === 0) cell.scope = "row";
      if (i > 0 || column.isNumber) cell.dataset.title = column.title;
      column.fill(cell, item);
    });
  }
}

/**
 * @template Item
 * @param {HTMLElement} parent @param {string} title @param {Item[]} items @param {Column<Item>[]} columns
 */
export function addTable(parent, title, items, columns) {
  // A table that scrolls must take the focus, or the keyboard cannot reach its end.
  const frame = add(parent, "div", "", "scroll");
  frame.tabIndex = 0;
  frame.setAttribute("role", "group");
  frame.setAttribute("aria-label", title);
  const table = add(frame, "table", "", columns.length > 2 ? "stacks" : "");
  const head = add(add(table, "thead"), "tr");
  for (const column of columns) add(head, "th", column.title, column.isNumber ? "number" : "").scope = "col";
  add(table, "tbody");
  fillTable(table, items, columns);
  return table;
}
