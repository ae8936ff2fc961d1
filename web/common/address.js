// A page keeps its state in the fragment of its address, so that a link shows what its sender saw.

/** @typedef {Record<string, string | null | undefined>} Fields An empty value removes its field. */

/** @param {string} name */
export function fieldOf(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) || null;
}

/** @param {string} text @param {Fields} changes */
export function withFields(text, changes) {
  const fields = new URLSearchParams(text);
  for (const [name, value] of Object.entries(changes)) {
    if (value) fields.set(name, value);
    else fields.delete(name);
  }
  return String(fields);
}

/** @param {Fields} changes */
export function fragmentWith(changes) {
  return `#${withFields(location.hash.slice(1), changes)}`;
}

/** Alters the address without a new step in the history. @param {{search?: string, hash?: string}} parts @param {unknown} state */
export function rewriteAddress(parts, state = history.state) {
  history.replaceState(state, "", Object.assign(new URL(document.URL), parts));
}

/** For a change that the page has drawn already. @param {Fields} changes */
export function saveFields(changes) {
  rewriteAddress({ hash: fragmentWith(changes) });
}
