// Draws the view that the URL names, and again whenever that or the collector's results change.
import { fragmentWith, rewriteAddress } from "../../common/address.js";
import { emptyOut, onThemeChange } from "../../common/chart.js";
import { add, byId } from "../../common/dom.js";
import { Refusal, askForNews, fetchData, isBehind, missingData, noteAddress, pinAddress, shown } from "./collector.js";
import { comparedModels } from "./compare_view.js";
import { showFooter } from "./downloads.js";
import { thresholdInWords } from "./figures.js";
import { VIEWS, connectControls, forgetTypedTimes, showControls, showHeader } from "./frame.js";
import { changeQuery, currentChoice } from "./state.js";
import { addAbsence } from "./tables.js";

const SILENT_COLLECTOR = "The collector does not answer, so these figures may be old. Still trying.";
// After this, the view is drawn from the data at hand.
const WAIT_FOR_DATA_MS = 1000;

let latestUpdate = 0;

/** Writes into the fragment what a later period could otherwise change: an application's new name, and the compared models. */
function settleFragment() {
  const { data } = shown;
  const { app, gpu, view } = currentChoice();
  // The commands take a model in any case.
  const model = data.pooled.rows.find((row) => row.gpu?.toLowerCase() === gpu?.toLowerCase())?.gpu;
  if (model && model !== gpu) rewriteAddress({ hash: fragmentWith({ gpu: model }) });
  if (app !== null && Object.hasOwn(data.former_names, app)) rewriteAddress({ hash: fragmentWith({ app: data.former_names[app] }) });
  const [first, second] = comparedModels(data, currentChoice());
  if (view === "models" && second !== null) rewriteAddress({ hash: fragmentWith({ first, second }) });
}

function offerLatest() {
  const notice = add(byId("notices"), "p", "These are the figures of when this link was made. ", "notice");
  add(notice, "button", "Show the latest").addEventListener("click", () => changeQuery({ as_of: null }));
}

/** @param {boolean} isRefresh whether the reader's place must be kept */
function draw(isRefresh) {
  const { data } = shown;
  settleFragment();
  const choice = currentChoice();
  const [view, , question, show] = VIEWS.find(([name]) => name === choice.view) ?? VIEWS[0];
  const section = byId("view");
  const stops = () => /** @type {HTMLElement[]} */ ([...section.querySelectorAll("a, summary, [tabindex]")]);
  const focused = stops().indexOf(/** @type {HTMLElement} */ (document.activeElement));
  const opened = [...section.querySelectorAll("details")].map(({ open }) => open && isRefresh);
  const { scrollY } = window;

  emptyOut(section);
  showHeader(data);
  if (isBehind()) offerLatest();
  showControls(data, { ...choice, view });
  showFooter(data, choice);
  const heading = Object.assign(add(section, "h2", question), { id: "question", tabIndex: -1 });
  if (data.stored) show(section, data, choice);
  else addAbsence(section, `Results come when a period in which ${thresholdInWords(data)} or more reported has closed.`);

  section.querySelectorAll("details").forEach((details, i) => details.toggleAttribute("open", opened[i] ?? false));
  if (isRefresh) scrollTo({ top: scrollY });
  if (focused >= 0) (isRefresh ? stops()[focused] ?? heading : heading).focus({ preventScroll: isRefresh });
}

/** @param {string} text */
function showProblem(text) {
  Object.assign(byId("problem"), { textContent: text, hidden: !text });
}

/** @param {boolean} isRefresh whether it is the collector that may have changed, and not the URL */
async function update(isRefresh) {
  if (!isRefresh) noteAddress();
  const missing = missingData();
  if (isRefresh && (!missing || byId("view").hasAttribute("aria-busy"))) return;
  const own = (latestUpdate += 1);
  const { query } = shown;
  let problem = "";
  if (missing) {
    const wasWaiting = byId("view").hasAttribute("aria-busy") || byId("problem").textContent === SILENT_COLLECTOR;
    byId("view").setAttribute("aria-busy", "true");
    const timer = setTimeout(() => own === latestUpdate && !isRefresh && draw(false), wasWaiting ? 0 : WAIT_FOR_DATA_MS);
    await fetchData(missing).catch((/** @type {Error} */ error) => {
      problem = error instanceof Refusal ? `Those periods cannot be shown: ${error.message}.` : SILENT_COLLECTOR;
    });
    clearTimeout(timer);
    if (own !== latestUpdate) return;
  }
  byId("view").removeAttribute("aria-busy");
  if (missing || byId("problem").textContent !== SILENT_COLLECTOR) showProblem(problem);
  if (shown.query !== query) forgetTypedTimes();
  // While the collector is silent the address keeps what was asked for, which the next poll then fetches.
  if (problem !== SILENT_COLLECTOR) {
    shown.query ??= "";
    pinAddress();
  }
  draw(isRefresh);
}

/** @param {number} seconds */
async function watchCollector(seconds) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    if (document.hidden) continue;
    const isSilent = await askForNews().then(() => false, () => true);
    if (isSilent) showProblem(SILENT_COLLECTOR);
    else if (byId("problem").textContent === SILENT_COLLECTOR) showProblem("");
    if (!isSilent) update(true);
  }
}

connectControls();
// This also comes for a change of the fragment.
addEventListener("popstate", () => update(false));
onThemeChange(() => draw(true));
update(false);
if (shown.data.live) watchCollector(Math.min(shown.data.live.poll_seconds, 60));
