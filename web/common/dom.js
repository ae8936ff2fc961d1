// Finds and makes a page's elements. Names only ever become text nodes.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {HTMLElement} parent
 * @param {Tag} tag
 */
export function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

/** @param {HTMLElement} parent @param {string} text @param {() => void} act */
export function addButton(parent, text, act) {
  const button = Object.assign(add(parent, "button", text), { type: /** @type {const} */ ("button") });
  button.addEventListener("click", act);
  return button;
}

/** @param {HTMLElement} parent @param {string} title @param {string} note */
export function addSection(parent, title, note = "") {
  const section = add(parent, "section");
  add(section, "h2", title);
  if (note) add(section, "p", note);
  return section;
}

export function pageData() {
  return JSON.parse(byId("data").textContent ?? "");
}
