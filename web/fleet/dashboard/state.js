// The URL holds all state. Its query chooses the periods, which the server pools; its fragment
// chooses the view and the filters, and so works in a saved file too.
import { fieldOf, withFields } from "../../common/address.js";

/** @import { Choice } from "./types.js" */

/** @returns {Choice} */
export function currentChoice() {
  return {
    view: fieldOf("view") ?? "hours", app: fieldOf("app"), gpu: fieldOf("gpu"),
    first: fieldOf("first"), second: fieldOf("second"), by: fieldOf("by"),
    class: fieldOf("class"), family: fieldOf("family"), factor: fieldOf("factor"),
    bandwidth: fieldOf("bandwidth"), tensor: fieldOf("tensor"), launch: fieldOf("launch"), link: fieldOf("link"), all: fieldOf("all"),
  };
}

/** On the page's server, without any password that its own URL has. @param {string} path @param {string} query */
export function serverUrl(path, query = "") {
  return Object.assign(new URL(path, location.origin + location.pathname), { search: query }).href;
}

/** @param {Record<string, ?string>} changes */
export function changeQuery(changes) {
  const url = Object.assign(new URL(document.URL), { search: withFields(location.search, changes) });
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}
