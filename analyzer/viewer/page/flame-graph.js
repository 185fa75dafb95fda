/* Draws rows of boxes, and moves among them by pointer and keyboard. flame.js says what they are. */
/** @import {Child} from "heapsake/dom.js" */
import { hideTip, html, showTip } from "heapsake/dom.js";
import { shortName } from "heapsake/format.js";

export const ROW_PIXELS = 20;

/**
 * @typedef {object} Box
 * @property {number} left A share of the width.
 * @property {number} width
 * @property {string} label
 * @property {string} figure Shown after the label if there is room.
 * @property {number} value
 * @property {number} fn -1 if it is no function.
 * @property {"callee" | "caller" | "run" | "folded"} kind
 * @property {number} [hue]
 * @property {() => Child[]} tip
 * @property {() => void} zoom
 * @property {() => void} [isolate]
 */

/**
 * @param {Box[] | undefined} row
 * @param {Box} box
 */
function mostOverlapping(row, box) {
    /** @param {Box} other */
    const overlap = (other) =>
        Math.min(other.left + other.width, box.left + box.width) - Math.max(other.left, box.left);
    return row?.reduce((best, other) => (overlap(other) > overlap(best) + 1e-12 ? other : best));
}

/**
 * @param {Box} box
 * @param {number} y
 */
function drawBox(box, y) {
    const short = box.fn < 0 || box.width > 0.6 ? box.label : shortName(box.label);
    // In a narrow box, the scopes would be all that shows.
    const label = box.fn < 0 ? short : short.split("::").slice(box.width < 0.1 ? -1 : 0).join("::");
    const element = html("div", {
        class: `box ${box.kind}`, role: "button", tabindex: -1, "data-value": box.value,
        "aria-label": `${box.label}, ${box.figure}`,
    }, box.width > (box.fn < 0 ? 0.06 : 0.02) && html("span", {}, label),
    box.width > 0.2 && html("span", {}, box.figure));
    element.style.left = `${100 * box.left}%`;
    element.style.width = `${100 * box.width}%`;
    element.style.top = `${y * ROW_PIXELS}px`;
    if (box.hue !== undefined) element.style.setProperty("--hue", `${box.hue}`);
    return element;
}

export class FlameGraph {
    #rows;
    /** @type {Map<Box, HTMLElement>} */
    #elements = new Map();
    /** @type {Map<EventTarget | null, {box: Box, y: number}>} */
    #places = new Map();
    /** The one box that Tab stops at. */
    #current;

    /**
     * @param {Box[][]} rows From the top down; none is empty.
     * @param {Box} first
     */
    constructor(rows, first) {
        this.#rows = rows;
        const canvas = html("div", { class: "boxes" });
        canvas.style.height = `${rows.length * ROW_PIXELS}px`;
        rows.forEach((row, y) => {
            for (const box of row) {
                const element = canvas.appendChild(drawBox(box, y));
                this.#elements.set(box, element);
                this.#places.set(element, { box, y });
            }
        });
        this.#current = this.#elements.get(first) ?? canvas;
        this.#current.tabIndex = 0;
        this.#current.dataset.key = "flame";
        this.element = html("div", { class: "flame", role: "group", "aria-label": "Flame graph" }, canvas);

        canvas.addEventListener("click", (event) => {
            const box = this.#places.get(event.target)?.box;
            (event.shiftKey ? box?.isolate : box?.zoom)?.();
        });
        canvas.addEventListener("pointermove", (event) => {
            const box = this.#places.get(event.target)?.box;
            if (box) showTip(box.tip(), event.clientX, event.clientY);
            else hideTip();
        });
        canvas.addEventListener("pointerleave", hideTip);
        canvas.addEventListener("focusout", hideTip);
        canvas.addEventListener("focusin", ({ target }) => {
            if (!(target instanceof HTMLElement)) return;
            this.#current.tabIndex = -1;
            this.#current = target;
            target.tabIndex = 0;
            target.dataset.key = "flame";
        });
        canvas.addEventListener("keydown", (event) => this.#key(event));
    }

    /** @param {boolean[] | null} matches By function. */
    highlight(matches) {
        this.element.classList.toggle("searching", matches !== null);
        for (const [box, element] of this.#elements)
            element.classList.toggle("match", Boolean(matches?.[box.fn]));
    }

    /** @param {Box | undefined} box */
    #moveTo(box) {
        const element = box && this.#elements.get(box);
        if (!element) return;
        element.focus();
        const { left, bottom } = element.getBoundingClientRect();
        showTip(box.tip(), left, bottom - 8);
    }

    /** @param {KeyboardEvent} event */
    #key(event) {
        const place = this.#places.get(event.target);
        if (!place || event.ctrlKey || event.metaKey || event.altKey) return;
        const { box, y } = place;
        const row = this.#rows[y];
        const action = new Map([
            ["ArrowUp", () => this.#moveTo(mostOverlapping(this.#rows[y - 1], box))],
            ["ArrowDown", () => this.#moveTo(mostOverlapping(this.#rows[y + 1], box))],
            ["ArrowLeft", () => this.#moveTo(row[row.indexOf(box) - 1])],
            ["ArrowRight", () => this.#moveTo(row[row.indexOf(box) + 1])],
            ["Enter", event.shiftKey ? box.isolate : box.zoom],
            [" ", box.zoom],
        ]).get(event.key);
        if (!action) return;
        event.preventDefault();
        action();
    }
}
