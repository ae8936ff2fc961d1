// Draws a present::SummaryPage: that of `diff`, `tee predict` or `tee compare`.
import { addBars } from "../common/bars.js";
import { keepDrawn } from "../common/chart.js";
import { addDataTable } from "../common/data_table.js";
import { add, addSection, byId, pageData } from "../common/dom.js";

/**
 * @import { TableData } from "../common/data_table.js"
 * @typedef {{title: string, sentences: string[], table: ?TableData, bars: string[]}} Section
 */

/** @param {HTMLElement} parent @param {Section} section */
function showSection(parent, { title, sentences, table, bars }) {
  if (table ? table.rows.length === 0 : sentences.length === 0) return;
  const section = addSection(parent, title);
  if (!table) {
    const list = add(section, "ul");
    for (const sentence of sentences) add(list, "li", sentence);
    return;
  }
  for (const sentence of sentences) add(section, "p", sentence);
  addBars(section, { ...table, title }, bars);
  addDataTable(section, title.toLowerCase().replaceAll(" ", "-"), { ...table, title });
}

/** @type {{title: string, lead: string, warnings: string[], sections: Section[]}} */
const page = pageData();
byId("title").textContent = page.title;
byId("lead").textContent = page.lead;
for (const warning of page.warnings) add(byId("notices"), "p", warning, "notice");
keepDrawn(byId("sections"), (main) => page.sections.forEach((section) => showSection(main, section)));
