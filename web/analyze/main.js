// Draws the view that the address names.
import { fieldOf } from "../common/address.js";
import { emptyOut, onThemeChange } from "../common/chart.js";
import { add, byId, pageData } from "../common/dom.js";
import { addLink } from "./links.js";
import { viewsOf } from "./views.js";

/** @type {import("./types.js").Report} */
const report = pageData();
const views = viewsOf(report);
const tabs = views.map(({ id, title }) => addLink(byId("views"), title, { view: id }));

function draw() {
  const chosen = Math.max(views.findIndex(({ id }) => id === fieldOf("view")), 0);
  tabs.forEach((tab, i) => i === chosen ? tab.setAttribute("aria-current", "page") : tab.removeAttribute("aria-current"));
  emptyOut(byId("view"));
  views[chosen].show(byId("view"), report);
}

byId("overview").textContent = report.overview;
for (const warning of report.warnings) add(byId("notices"), "p", warning, "notice");
addEventListener("popstate", draw);
onThemeChange(draw);
draw();
