// Draws the view that the URL names, and keeps a live page up to date.
import { Chart, useTheme } from "../../common/chart.js";
import { add, byId, pageData } from "../../common/dom.js";
import { findRow, thresholdInWords } from "./figures.js";
import { VIEWS, connectControls, forgetTypedTimes, showControls, showFooter, showHeader } from "./frame.js";
import { currentChoice, serverUrl, withFields } from "./state.js";
import { addAbsence } from "./tables.js";

/** @import { Data, LiveStatus } from "./types.js" */

const SILENT_COLLECTOR = "The collector does not answer, so these figures may be old. Still trying.";

/** @type {Data} */
let shownData = pageData();
// The query that it answers.
let shownQuery = shownData.live?.is_query_refused ? "" : withFields(location.search, {});
let latestRequest = 0;

/** @param {boolean} isRefresh whether the reader's place must be kept */
function draw(isRefresh) {
  const choice = currentChoice();
  const [view, , question, show] = VIEWS.find(([name]) => name === choice.view) ?? VIEWS[0];
  const section = byId("view");
  const stops = () => /** @type {HTMLElement[]} */ ([...section.querySelectorAll("a, summary, [tabindex]")]);
  const focused = stops().indexOf(/** @type {HTMLElement} */ (document.activeElement));
  const opened = [...section.querySelectorAll("details")].map(({ open }) => open && isRefresh);
  const { scrollY } = window;

  for (const canvas of section.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  section.replaceChildren();
  useTheme();
  showHeader(shownData);
  showControls(shownData, { ...choice, view });
  showFooter(shownData);
  const heading = Object.assign(add(section, "h2", question), { id: "question", tabIndex: -1 });
  if (shownData.stored) show(section, shownData, choice);
  else addAbsence(section, `Results come when a period in which ${thresholdInWords(shownData)} or more reported has closed.`);

  section.querySelectorAll("details").forEach((details, i) => details.toggleAttribute("open", opened[i] ?? false));
  if (isRefresh) scrollTo({ top: scrollY });
  if (focused >= 0) (isRefresh ? stops()[focused] ?? heading : heading).focus({ preventScroll: isRefresh });
}

/** @param {string} text */
function showProblem(text) {
  Object.assign(byId("problem"), { textContent: text, hidden: !text });
}

/** @param {string} path */
async function fetchJson(path, query = "") {
  const response = await fetch(serverUrl(path, query));
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail);
  return body;
}

/** Fetches if the URL or the collector has changed. @param {string} [revision] the collector's */
async function update(revision) {
  const { app } = currentChoice();
  const query = withFields(location.search, {});
  const lacksDetails = app !== null && !findRow(shownData.pooled, app, null)?.histograms;
  const isStale = revision === undefined ? lacksDetails : revision !== shownData.live?.revision;
  const request = (latestRequest += revision === undefined ? 1 : 0);
  if (shownData.live && (isStale || query !== shownQuery)) {
    try {
      byId("view").setAttribute("aria-busy", "true");
      const data = await fetchJson("page.json", withFields(query, { application: app }));
      if (request !== latestRequest) return;
      if (query !== shownQuery) forgetTypedTimes();
      [shownData, shownQuery] = [data, query];
    } catch (error) {
      if (request !== latestRequest) return;
      showProblem(`${query === shownQuery ? "These figures are not up to date" : "Those periods cannot be shown"}: ${/** @type {Error} */ (error).message}.`);
      history.replaceState(null, "", Object.assign(new URL(document.URL), { search: shownQuery }));
      if (revision === undefined) draw(false);
      return;
    } finally {
      byId("view").removeAttribute("aria-busy");
    }
  } else if (revision !== undefined) {
    if (byId("problem").textContent === SILENT_COLLECTOR) showProblem("");
    return;
  }
  showProblem("");
  draw(revision !== undefined);
}

/** @param {number} seconds */
async function watchCollector(seconds) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    if (document.hidden) continue;
    await fetchJson("v1/status").then(
      (/** @type {LiveStatus} */ status) => update(status.revision),
      () => showProblem(SILENT_COLLECTOR));
  }
}

connectControls();
// This also comes for a change of the fragment.
addEventListener("popstate", () => update());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(true));
update();
if (shownData.live) watchCollector(Math.min(shownData.live.poll_seconds, 60));
