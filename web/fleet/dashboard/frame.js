// What surrounds every view: the heading, the notices and the controls.
import { fragmentWith } from "../../common/address.js";
import { add, byId } from "../../common/dom.js";
import { counted } from "../../common/format.js";
import { showBounds } from "./bounds_view.js";
import { COMPARISONS, showChanges } from "./changes_view.js";
import { showClasses } from "./classes_view.js";
import { comparedModels, showModels, showTimes } from "./compare_view.js";
import { endsOf, findRow, gpusInWords, hasLadder, labelOf, modelName, modelsOf, spanInWords } from "./figures.js";
import { showHistograms } from "./histograms_view.js";
import { showHours } from "./hours_view.js";
import { HARDWARE, chosenClass, factorText, showHardware, showSpeedup } from "./speedup_view.js";
import { changeQuery, currentChoice } from "./state.js";
import { showTrends } from "./trends_view.js";

/** @import { Choice, Data, View } from "./types.js" */

/** @type {[string, string, string, View][]} its name in the URL, its tab, its question */
export const VIEWS = [
  ["hours", "GPU-hours", "Which applications take the fleet's GPU-hours?", showHours],
  ["kernels", "Kernels", "Which kernel classes and precisions take the time?", showClasses],
  ["bottlenecks", "Bottlenecks", "Which applications are memory-bound, tensor-bound or launch-bound?", showBounds],
  ["models", "Compare GPUs", "How does an application differ between GPU models?", showModels],
  ["times", "Compare times", "How does an application differ between two spans of time?", showTimes],
  ["speedup", "What if", "What would the fleet gain if one class or family of kernels were faster?", showSpeedup],
  ["histograms", "Histograms", "What do its kernels, copies and counters look like?", showHistograms],
  ["hardware", "Hardware", "What would the fleet gain from faster hardware?", showHardware],
  ["changes", "Changes", "Which applications got slower, or changed their mix?", showChanges],
  ["trends", "Trends", "Which precisions, libraries and families are gaining?", showTrends],
];
/** @type {[number, string][]} */
const USUAL_SPANS = [[3600, "hour"], [86400, "day"], [7 * 86400, "week"], [30 * 86400, "30 days"]];
const NAMED_QUARANTINED = 3;

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** Leaves a list alone if it is right, since it may be open. @param {string} id @param {string[][]} options each a value and its text @param {?string} chosen */
function fillSelect(id, options, chosen) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  const all = chosen && !options.some(([value]) => value === chosen) ? [...options, [chosen, chosen]] : options;
  if (JSON.stringify([...select.options].map(({ value, textContent }) => [value, textContent])) !== JSON.stringify(all)) {
    select.replaceChildren();
    for (const [value, text] of all) add(select, "option", text).value = value;
  }
  select.value = chosen ?? "";
}

/** @param {Data} data */
function showTimeControls(data) {
  const seconds = data.task.period_seconds;
  const query = new URLSearchParams(location.search);
  const isCustom = query.has("from") || query.has("to");
  const usual = USUAL_SPANS.filter(([length]) => length >= 2 * seconds).map(([length, words]) => [String(Math.ceil(length / seconds)), `The latest ${words}`]);
  fillSelect("periods", [["", "Enough to be readable"], ["1", "The latest period"], ...usual, ["all", "All"], ...isCustom ? [["custom", "As entered"]] : []],
    isCustom ? "custom" : query.get("last")?.replace("auto", "") ?? null);
  for (const name of /** @type {const} */ (["pooled", "before", "after"])) {
    const { span } = data[name];
    ["from", "to"].forEach((end, i) => {
      const input = inputById(`${name}-${end}`);
      // A period that closes must not undo what is being typed.
      if (input.dataset.isEdited) return;
      input.type = seconds % 86400 === 0 ? "date" : "datetime-local";
      input.step = seconds % 60 === 0 ? "" : "1";
      input.value = span ? endsOf(span, seconds)[i] : "";
    });
  }
}

/** @param {Data} data @param {Choice} choice */
export function showControls(data, choice) {
  for (const control of byId("controls").querySelectorAll("[data-views]")) {
    const { dataset } = /** @type {HTMLElement} */ (control);
    control.toggleAttribute("hidden", !data.stored || !dataset.views?.split(" ").includes(choice.view) || ("live" in dataset && !data.live));
  }
  const poolings = choice.view === "times" ? [data.after, data.before, data.pooled] : [data.pooled];
  const names = new Set(poolings.flatMap((pooling) => pooling.names));
  /** @param {?string} name */
  const models = (name) => [...new Set(poolings.flatMap((pooling) => modelsOf(pooling, name)).map(({ gpu }) => gpu ?? ""))].map((gpu) => [gpu, modelName(gpu)]);
  fillSelect("app", [["", "The whole fleet"], ...[...names].map((name) => [name, name])], choice.app);
  fillSelect("gpu", [["", "All models"], ...models(["hours", "trends"].includes(choice.view) ? null : choice.app)], choice.gpu);
  comparedModels(data, choice).forEach((gpu, i) => fillSelect(i === 0 ? "first" : "second", models(choice.app), gpu));
  const classes = Object.keys(data.pooled.rows.at(0)?.time_by_class ?? {}).filter((name) => name !== "idle");
  fillSelect("class", classes.map((name) => [name, labelOf(name)]), chosenClass(data, choice));
  const families = Object.keys(findRow(data.pooled, choice.app, choice.gpu)?.wall_time.family ?? {});
  fillSelect("family", [["", "The whole class"], ...families.map((name) => [name, name])], choice.family);
  fillSelect("by", [...COMPARISONS], choice.by ?? "time");
  for (const id of /** @type {const} */ (["factor", ...HARDWARE.keys()])) {
    if (!inputById(id).dataset.isEdited) inputById(id).value = factorText(choice, id);
  }
  if (data.live) showTimeControls(data);
  const tabs = byId("views").querySelectorAll("a");
  VIEWS.forEach(([view], i) => {
    tabs[i].href = fragmentWith({ view, all: null });
    if (view === choice.view) tabs[i].setAttribute("aria-current", "page");
    else tabs[i].removeAttribute("aria-current");
  });
}

/** @param {Data} data */
function describeSpan(data) {
  const { span, rows } = data.pooled;
  const seconds = data.task.period_seconds;
  if (!data.stored) return "No period has been released yet.";
  if (!span) return `No period in this span was released. There are results for ${spanInWords(data.stored, seconds)}.`;
  const count = span.periods === data.stored.periods ? counted(span.periods, "period") : `${span.periods} of ${counted(data.stored.periods, "period")}`;
  return `${rows.length > 0 ? `Reports from ${gpusInWords(rows[0])}, ` : ""}${spanInWords(span, seconds)} (${count}` +
    `${span.missing > 0 ? `; ${span.missing} more released nothing` : ""}).`;
}

/** @param {Data} data */
export function showHeader(data) {
  const isNoised = data.task.epsilon !== null;
  byId("overview").textContent = `${describeSpan(data)}${data.live ? " Updates as periods close." : ""}`;
  const { quarantined } = data;
  const leftOut = quarantined.slice(0, NAMED_QUARANTINED).map((sum) =>
    `Left out: the sum for ${sum.name} (${sum.gpu}) in period ${sum.period}, because ${sum.reason}.`);
  if (quarantined.length > leftOut.length) leftOut.push(`So were ${quarantined.length - leftOut.length} more, which the JSON lists.`);
  const exact = hasLadder(data) ? "Any ± is the 95% range from tracing only some jobs." : "Without noise, figures have no error bars.";
  const errors = isNoised || data.task.scheme === "prio3" ? "± and the error bars give each figure's 95% range." : exact;
  byId("notices").replaceChildren();
  for (const notice of [data.note, leftOut.join(" ")]) {
    if (notice) add(byId("notices"), "p", notice, "notice");
  }
  add(byId("notices"), "p", `${data.task.privacy} ${errors}`, isNoised ? "" : "notice");
}

export function forgetTypedTimes() {
  for (const input of byId("controls").querySelectorAll("form input")) input.removeAttribute("data-is-edited");
}

/** Gives the controls their effects, once. */
export function connectControls() {
  for (const [, tab] of VIEWS) add(byId("views"), "a", tab);
  for (const id of ["app", "gpu", "first", "second", "by", "class", "family", "factor", ...HARDWARE.keys()]) {
    byId(id).addEventListener("change", () => {
      delete byId(id).dataset.isEdited;
      const outdated = { app: { first: null, second: null }, class: { family: null } }[id];
      location.hash = fragmentWith({ [id]: inputById(id).value, ...outdated });
    });
  }
  for (const input of byId("controls").querySelectorAll("input")) input.addEventListener("input", () => (input.dataset.isEdited = "yes"));
  /** @param {string} name */
  const ends = (name) => ["from", "to"].map((end) => inputById(`${name}-${end}`).value);
  // Only Changes has the controls of both kinds of span, and there the later choice wins.
  const halves = () => currentChoice().view === "changes" ? { before: null, after: null } : undefined;
  byId("periods").addEventListener("change", () => changeQuery({ last: inputById("periods").value, from: null, to: null, ...halves() }));
  byId("span").addEventListener("submit", (event) => {
    event.preventDefault();
    changeQuery({ last: null, from: ends("pooled")[0], to: ends("pooled")[1], ...halves() });
  });
  byId("spans").addEventListener("submit", (event) => {
    event.preventDefault();
    const [before, after] = ["before", "after"].map((name) => ends(name).some(Boolean) ? ends(name).join("..") : null);
    changeQuery({ before, after });
  });
}
