// The URL holds all state. Its query chooses the periods, which the server pools; its fragment
// chooses the view and the filters, and so works in a saved file too.
/** @import { Choice } from "./types.js" */

/** @returns {Choice} */
export function currentChoice() {
  const fields = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const get = (name) => fields.get(name) || null;
  return {
    view: get("view") ?? "hours", app: get("app"), gpu: get("gpu"), first: get("first"), second: get("second"),
    by: get("by"), class: get("class"), family: get("family"), factor: get("factor"),
    bandwidth: get("bandwidth"), tensor: get("tensor"), launch: get("launch"), link: get("link"), all: get("all"),
  };
}

/** An empty value removes its field. @param {string} text @param {Record<string, string | null | undefined>} changes */
export function withFields(text, changes) {
  const fields = new URLSearchParams(text);
  for (const [name, value] of Object.entries(changes)) {
    if (value) fields.set(name, value);
    else fields.delete(name);
  }
  return String(fields);
}

/** @param {Partial<Choice>} changes */
export function fragmentWith(changes) {
  return `#${withFields(location.hash.slice(1), changes)}`;
}

/** On the page's server, without any password that its own URL has. @param {string} path @param {string} query */
export function serverUrl(path, query = "") {
  return Object.assign(new URL(path, location.origin + location.pathname), { search: query }).href;
}

/** Alters the address without a new step in the history. @param {{search?: string, hash?: string}} parts @param {unknown} state */
export function rewriteAddress(parts, state = history.state) {
  history.replaceState(state, "", Object.assign(new URL(document.URL), parts));
}

/** @param {Record<string, ?string>} changes */
export function changeQuery(changes) {
  const url = Object.assign(new URL(document.URL), { search: withFields(location.search, changes) });
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}
