// A table of present::Table::ToPageData(), which its reader can sort, search and download.
import { fieldOf, saveFields } from "./address.js";
import { addCsvLink } from "./csv.js";
import { add, addButton } from "./dom.js";
import { counted } from "./format.js";
import { addTable, fillTable } from "./table.js";
import { valueText } from "./units.js";

/**
 * @import { Column } from "./table.js"
 * @typedef {Record<string, any>} Row
 * @typedef {{key: string, title: string, unit: string, is_in_csv?: boolean}} Field
 * @typedef {{title: string, columns: Field[], shown: string[], row_count: number, rows: Row[]}} TableData
 */

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
// Past the first a cell's text may wrap, past the second it gets room of its own, and past the third a name is cut.
const LONGEST_UNBROKEN = 16;
const LONGEST_WORDS = 28;
const LONGEST_TEXT = 110;

/** Those of the columns that have something in them. @param {TableData} data @param {string[]} keys */
export function fieldsOf(data, keys = data.shown) {
  return keys.flatMap((key) => data.columns.filter((field) => field.key === key))
    .filter((field) => data.rows.some((row) => cellText(row, field) !== valueText(null)));
}

/** @param {Row} row @param {Field} field @returns {string} */
export function cellText(row, { key, unit }) {
  const text = row[`${key}_text`];
  return text && text !== "-" ? text : valueText(row[key], unit);
}

/** A name that is cut is a button, which shows it whole. @param {HTMLElement} cell @param {Row} row @param {Field} field */
function fillCell(cell, row, field) {
  const [text, value] = [cellText(row, field), row[field.key]];
  const isCut = field.unit !== "sentence" && text.length > LONGEST_TEXT;
  const short = isCut ? `${text.slice(0, LONGEST_TEXT)}…` : text;
  const whole = typeof value === "string" ? value : text.endsWith("...") ? JSON.stringify(value) : text;
  if ((typeof value === "string" || Array.isArray(value)) && text.length > LONGEST_UNBROKEN) cell.classList.add(text.length > LONGEST_WORDS ? "sentence" : "text");
  if (!isCut && whole.length <= text.length) {
    cell.append(text);
    return;
  }
  const button = addButton(cell, short, () => {
    const isOpen = button.getAttribute("aria-expanded") !== "true";
    button.setAttribute("aria-expanded", String(isOpen));
    button.textContent = isOpen ? whole : short;
  });
  Object.assign(button, { className: "name", title: whole });
  button.setAttribute("aria-expanded", "false");
}

/** Dimensions go by their product, and lists of them by their text. @param {Row} row @param {Field} field */
function sortValue(row, field) {
  const value = row[field.key];
  if (value === null || typeof value === "number") return value;
  return Array.isArray(value) && value.every(Number.isFinite) ? value.reduce((a, b) => a * b, 1) : cellText(row, field);
}

/** What is missing comes last either way. @param {Row[]} rows @param {Field} field @param {boolean} isDescending */
function sorted(rows, field, isDescending) {
  const collator = new Intl.Collator("en", { numeric: true });
  return rows.map((row) => ({ row, value: sortValue(row, field) })).sort(({ value: a }, { value: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (isDescending ? -1 : 1) * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  }).map(({ row }) => row);
}

/** Those that have every word, in a cell or in a whole name. @param {Row[]} rows @param {Field[]} fields @param {string} search */
function matching(rows, fields, search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return words.length === 0 ? rows : rows.filter((row) => {
    const text = fields.map((field) => `${cellText(row, field)}\n${typeof row[field.key] === "string" ? row[field.key] : ""}`).join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** In the columns of `--csv`. @param {TableData} data @param {Row} row */
function csvLine(data, row) {
  return Object.fromEntries(data.columns.filter((field) => field.is_in_csv).map(({ key }) => {
    const value = row[key];
    if (!Array.isArray(value)) return [key, value];
    return [key, value.every(Number.isFinite) ? value.join("x") : JSON.stringify(value)];
  }));
}

class DataTable {
  #id;
  #data;
  #fields;
  #columns;
  #table;
  #search;
  #order;
  #count;
  #more;
  #limit = FIRST_ROWS;

  /** @param {HTMLElement} parent @param {string} id @param {TableData} data @param {Column<Row>[]} links */
  constructor(parent, id, data, links) {
    this.#id = id;
    this.#data = data;
    this.#fields = fieldsOf(data);
    this.#columns = [...this.#fields.map((field) => /** @type {Column<Row>} */ ({
      title: field.title,
      isNumber: data.rows.some((row) => typeof row[field.key] === "number"),
      fill: (cell, row) => fillCell(cell, row, field),
    })), ...links];
    const tools = add(parent, "div", "", "tools");
    this.#search = this.#addSearch(tools);
    this.#order = this.#addOrder(tools);
    addCsvLink(tools, "Download", `penrose-${id}.csv`, () => this.#rows().map((row) => csvLine(data, row)))
      .setAttribute("aria-label", `Download ${data.title}`);
    this.#table = addTable(parent, data.title, [], this.#columns);
    this.#fields.forEach((field, i) => this.#makeSorting(this.#table.rows[0].cells[i], field, Boolean(this.#columns[i].isNumber)));
    const footer = add(parent, "p", "", "rows");
    this.#count = add(footer, "span");
    this.#count.setAttribute("role", "status");
    this.#more = addButton(footer, "Show more", () => this.#draw(this.#limit + MORE_ROWS));
    this.#draw(FIRST_ROWS);
  }

  /** @param {HTMLElement} tools */
  #addSearch(tools) {
    const search = Object.assign(add(tools, "input"), { type: "search", placeholder: "Search", value: fieldOf(`${this.#id}.search`) ?? "" });
    search.hidden = this.#data.rows.length <= FIRST_ROWS && search.value === "";
    search.setAttribute("aria-label", `Search ${this.#data.title}`);
    search.addEventListener("input", () => this.#change());
    return search;
  }

  /** It holds the order: a key, after "-" if descending. Only cards, which have no headings, show it. @param {HTMLElement} tools */
  #addOrder(tools) {
    const order = add(tools, "select", "", "order");
    order.setAttribute("aria-label", `Sort ${this.#data.title}`);
    order.hidden = this.#data.rows.length < 2;
    order.add(new Option("Sort by…", ""));
    for (const { key, title } of this.#fields) order.append(new Option(`${title} ↓`, `-${key}`), new Option(`${title} ↑`, key));
    order.value = fieldOf(`${this.#id}.sort`) ?? "";
    order.addEventListener("change", () => this.#change());
    return order;
  }

  /** @param {HTMLElement} heading @param {Field} field @param {boolean} isNumber */
  #makeSorting(heading, { key, title }, isNumber) {
    const [first, second] = isNumber ? [`-${key}`, key] : [key, `-${key}`];
    heading.replaceChildren();
    addButton(heading, title, () => {
      this.#order.value = this.#order.value === first ? second : first;
      this.#change();
    });
  }

  #change() {
    saveFields({ [`${this.#id}.search`]: this.#search.value, [`${this.#id}.sort`]: this.#order.value });
    this.#draw(this.#limit);
  }

  #rows() {
    const rows = matching(this.#data.rows, this.#fields, this.#search.value);
    const field = this.#fields.find(({ key }) => key === this.#order.value.replace(/^-/, ""));
    return field ? sorted(rows, field, this.#order.value.startsWith("-")) : rows;
  }

  /** @param {number} limit */
  #draw(limit) {
    this.#limit = limit;
    const rows = this.#rows();
    fillTable(this.#table, rows.slice(0, limit), this.#columns);
    this.#fields.forEach(({ key }, i) => {
      const direction = { [key]: "ascending", [`-${key}`]: "descending" }[this.#order.value];
      this.#table.rows[0].cells[i].setAttribute("aria-sort", direction ?? "none");
    });
    this.#more.hidden = rows.length <= limit;
    const { rows: held, row_count: all } = this.#data;
    const isPart = rows.length > limit || rows.length < held.length;
    this.#count.textContent = (isPart ? `${Math.min(limit, rows.length)} of ${counted(rows.length, this.#search.value ? "matching row" : "row")}. ` : "") +
      (all > held.length ? `The page has ${held.length} of ${counted(all, "row")}: the first, and the top of every column. ` : "");
  }
}

/**
 * @param {HTMLElement} parent @param {string} id names its download, and its fields in the address
 * @param {TableData} data @param {Column<Row>[]} links further columns, which have no values
 */
export function addDataTable(parent, id, data, links = []) {
  return new DataTable(parent, id, data, links);
}
