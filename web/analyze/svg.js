// What the timeline and the parallel coordinates share.

export const ALARM = "#e2574c";

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
export function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.textContent = text;
  return shape;
}

/**
 * Calls `done` with the ends of each drag across `target`, in its own units; equal for a click.
 * @param {Element} target @param {"x" | "y"} axis @param {(from: number, to: number) => void} done
 */
export function onDrag(target, axis, done) {
  /** @param {Event} event */
  const place = (event) => {
    const inverse = /** @type {SVGGraphicsElement} */ (target).getScreenCTM()?.inverse();
    const { clientX, clientY } = /** @type {PointerEvent} */ (event);
    return new DOMPoint(clientX, clientY).matrixTransform(inverse)[axis];
  };
  target.addEventListener("pointerdown", (down) => {
    down.preventDefault();
    window.addEventListener("pointerup", (up) => {
      done(Math.min(place(down), place(up)), Math.max(place(down), place(up)));
    }, { once: true });
  });
}
