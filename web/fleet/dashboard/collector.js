// Keeps a live page's data in step with its address and with the collector.
import { rewriteAddress, withFields } from "../../common/address.js";
import { pageData } from "../../common/dom.js";
import { findRow } from "./figures.js";
import { currentChoice, serverUrl } from "./state.js";

/** @import { Data, Details, LiveStatus } from "./types.js" */

// The status costs the collector nothing, while pooling may take it a while.
const STATUS_PATIENCE_MS = 5000;
const DATA_PATIENCE_MS = 120_000;

/** The collector has answered, and says what is wrong with the request. */
export class Refusal extends Error {}

/** @param {string} path @param {string} query @param {number} patience */
async function fetchJson(path, query, patience) {
  const response = await fetch(serverUrl(path, query), { signal: AbortSignal.timeout(patience) });
  const body = await response.json();
  if (!response.ok) throw new (response.status < 500 ? Refusal : Error)(body.detail);
  return body;
}

// A page that follows the collector writes the period that it shows into its address, as `as_of`. So a
// copied link shows the same figures, and the page of whoever opens it stays with them.
let isFollowing = false;

/** Call it when the address has changed. A step in the history remembers whether it followed. */
export function noteAddress() {
  isFollowing = history.state?.isFollowing ?? (isFollowing || !new URLSearchParams(location.search).has("as_of"));
}

function wantedQuery() {
  return withFields(location.search, isFollowing ? { as_of: null } : {});
}

/** @type {{data: Data, query: ?string}} The data on show, and the query that it answers. */
export const shown = { data: pageData(), query: null };
if (!shown.data.live?.is_query_refused) shown.query = withFields(location.search, {});
let revision = shown.data.live?.revision;
/** @type {Set<string>} Applications whose details have been fetched. */
let detailed = new Set();
/** @type {?{target: string, answer: Promise<unknown>}} */
let pending = null;

/** Fails if the collector does not answer. */
export async function askForNews() {
  ({ revision } = /** @type {LiveStatus} */ (await fetchJson("v1/status", "", STATUS_PATIENCE_MS)));
}

/** Whether there are later results than those of the link that was opened. */
export function isBehind() {
  const asOf = new URLSearchParams(location.search).get("as_of");
  return !isFollowing && asOf !== null && Number(asOf) < (shown.data.stored?.last_period ?? 0);
}

/** Makes the address that of the data on show. */
export function pinAddress() {
  const { live, stored } = shown.data;
  if (!live) return;
  rewriteAddress({ search: withFields(shown.query ?? "", isFollowing && stored ? { as_of: String(stored.last_period) } : {}) }, { isFollowing });
}

/** What must be fetched before the address can be drawn, as a path and a query; null if nothing. */
export function missingData() {
  const { data } = shown;
  if (!data.live) return null;
  const { app } = currentChoice();
  const query = withFields(wantedQuery(), { application: app });
  if (wantedQuery() !== shown.query || revision !== data.live.revision) return ["page.json", query];
  const lacksDetails = app !== null && !detailed.has(app) &&
    [data.pooled, data.before, data.after].some((pooling) => pooling.names.includes(app) && !findRow(pooling, app, null)?.histograms);
  return lacksDetails ? ["details.json", query] : null;
}

/** Fetches that. An answer that is no longer wanted is dropped. @param {string[]} missing */
export async function fetchData([path, query]) {
  const target = `${path}?${query}`;
  if (pending?.target !== target) pending = { target, answer: fetchJson(path, query, DATA_PATIENCE_MS) };
  const answer = await pending.answer.finally(() => {
    if (pending?.target === target) pending = null;
  });
  if (missingData()?.join("?") !== target) return;
  if (path === "page.json") {
    Object.assign(shown, { data: answer, query: wantedQuery() });
    revision = shown.data.live?.revision;
    detailed = new Set();
    return;
  }
  const app = currentChoice().app ?? "";
  detailed.add(app);
  for (const span of /** @type {const} */ (["pooled", "before", "after"])) {
    for (const row of /** @type {Details} */ (answer)[span]) {
      const brief = findRow(shown.data[span], app, row.gpu);
      if (brief) Object.assign(brief, row);
      else shown.data[span].rows.push(row);
    }
  }
}
