// Links within the page, and tables whose rows have them.
import { fragmentWith } from "../common/address.js";
import { addDataTable } from "../common/data_table.js";
import { add, addSection, byId } from "../common/dom.js";

/**
 * @import { Fields } from "../common/address.js"
 * @import { TableData } from "../common/data_table.js"
 * @import { Moment, Report } from "./types.js"
 */

/**
 * It keeps the address's other fields, as they are when it is followed.
 * @param {HTMLElement} parent @param {string} text @param {Fields} changes @param {() => void} after
 */
export function addLink(parent, text, changes, after = () => byId("views").scrollIntoView({ block: "nearest" })) {
  const link = Object.assign(add(parent, "a", text), { href: fragmentWith(changes) });
  link.addEventListener("click", (event) => {
    link.href = fragmentWith(changes);
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
    after();
  });
  return link;
}

/** To the timeline, with the moment marked and in view. @param {HTMLElement} parent @param {string} text @param {Moment} moment */
export function addMomentLink(parent, text, { track, from_ns: from, to_ns: to }, highlight = "") {
  const changes = { view: null, mark: `${track}_${from}_${to}`, from: null, to: null, open: null, highlight };
  return addLink(parent, text, changes, () => {
    byId("timeline").scrollIntoView();
    /** @type {?HTMLElement} */ (document.querySelector(".tracks"))?.focus({ preventScroll: true });
  });
}

/** @param {HTMLElement} parent @param {string} id @param {TableData & {link_title?: string}} data */
export function addLinkedTable(parent, id, data) {
  addDataTable(parent, id, data, data.rows.every((row) => !row.moment) ? [] : [{
    title: data.link_title ?? "",
    fill: (cell, row) => row.moment && addMomentLink(cell, "Show", row.moment).classList.add("show"),
  }]);
}

/**
 * Nothing if the table has no rows.
 * @param {HTMLElement} parent @param {Report} report @param {string} id
 * @param {{note?: string, chart?: (section: HTMLElement, data: TableData) => void}} above the table
 */
export function addTableSection(parent, report, id, { note, chart } = {}) {
  const data = report.tables[id];
  if (data.rows.length === 0) return;
  const section = addSection(parent, data.title, note);
  chart?.(section, data);
  addLinkedTable(section, id, data);
}
