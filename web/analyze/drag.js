// Dragging with a mouse, a finger or a pen.

// A pointer that moves less than this has tapped.
const SLOP_PX = 6;

/**
 * Positions are the window's. `cancel` comes when the browser takes a finger over, to scroll.
 * @param {Element} target @param {"clientX" | "clientY"} axis
 * @param {{move: (from: number, to: number) => void, end: (from: number, to: number) => void, tap: (event: PointerEvent) => void, cancel: () => void}} on
 */
export function onDrag(target, axis, on) {
  target.addEventListener("pointerdown", (pressed) => {
    const down = /** @type {PointerEvent} */ (pressed);
    if (!down.isPrimary || down.button !== 0) return;
    const listening = new AbortController();
    let isDrag = false;
    /** @param {"pointermove" | "pointerup" | "pointercancel"} type @param {(event: PointerEvent) => void} act */
    const listen = (type, act) => addEventListener(type, (event) => {
      if (event.pointerId !== down.pointerId) return;
      if (type !== "pointermove") listening.abort();
      act(event);
    }, { signal: listening.signal });
    /** @param {PointerEvent} event @returns {[number, number]} */
    const ends = (event) => [Math.min(down[axis], event[axis]), Math.max(down[axis], event[axis])];
    listen("pointermove", (event) => {
      isDrag ||= Math.abs(event[axis] - down[axis]) > SLOP_PX;
      if (!isDrag) return;
      // So that the drag does not end in a click on what it began on.
      target.setPointerCapture(down.pointerId);
      on.move(...ends(event));
    });
    listen("pointerup", (event) => isDrag ? on.end(...ends(event)) : on.tap(event));
    listen("pointercancel", on.cancel);
  });
}
