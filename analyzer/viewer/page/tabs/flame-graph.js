/* The flame graph. Boxes turns callers and callees into boxes, with their labels, colours and
 * actions. FlameGraph draws those, and moves among them by pointer and keyboard. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Cell, Wing} from "heapsake/calls/butterfly.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { hideTip, html, showTip } from "heapsake/base/dom.js";
import { basename, count, many, percent } from "heapsake/base/format.js";
import { pathTo } from "heapsake/calls/butterfly.js";

export const ROW_PIXELS = 20;

/**
 * @typedef {object} Box
 * @property {number} left A share of the width.
 * @property {number} width
 * @property {string} label
 * @property {string} caption What the box shows: for a function, a shorter name.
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
    // In a narrow box, the scopes would be all that shows.
    const label = box.fn < 0 ? box.label : box.caption.split("::").slice(box.width < 0.1 ? -1 : 0).join("::");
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

/** A longer run shows only its ends, until it is unfolded. */
const RUN_ROWS = 7;
const HUES = [62, 235, 150, 300, 330, 5, 195, 268];

/** @param {string} text */
function hash(text) {
    let sum = 0;
    for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) >>> 0;
    return sum;
}

export class Boxes {
    #page;
    #names;
    #value;

    /**
     * @param {Page} page
     * @param {string[]} names The run.
     * @param {number} value The run's weight.
     */
    constructor(page, names, value) {
        this.#page = page;
        this.#names = names;
        this.#value = value;
        this.programs = new Set(page.run.processes.map(({ name }) => name));
    }

    /**
     * A module has a hue, which its functions vary a little. Programs have the first.
     * @param {number} fn
     */
    #hue(fn) {
        const home = this.#page.stacks.homes[fn];
        if (!home) return undefined;
        const module = basename(home.module);
        const isProgram = this.programs.has(module) || !module.includes(".so");
        return HUES[isProgram ? 0 : 1 + (hash(module) % (HUES.length - 1))] + (hash(home.function) % 29) - 14;
    }

    /**
     * @param {Pick<Box, "kind" | "label" | "value" | "zoom"> & {fn?: number, start?: number}} box
     * @param {string} hint
     * @returns {Box}
     */
    #box({ fn = -1, start = 0, ...box }, hint) {
        const page = this.#page;
        const { key, brief, exact, noun } = page.figure;
        const home = page.stacks.homes[fn];
        const isWide = box.value > 0.6 * this.#value;
        return {
            caption: isWide ? page.stacks.shortName(box.label) : page.stacks.bareName(box.label),
            ...box, fn, hue: this.#hue(fn), figure: brief(box.value),
            left: start / this.#value, width: box.value / this.#value,
            isolate: fn < 0 ? undefined : () => page.showRun([box.label]),
            tip: () => [
                html("div", { class: "code" }, box.label),
                home && html("div", { class: "faint" },
                    [home.file, home.module].filter(Boolean).map(basename).join(" in ")),
                html("div", {}, html("strong", {}, exact(box.value)),
                    `: ${percent(box.value, page.view.totals[key])} of the ${noun}`,
                    this.#names.length > 0 && `, ${percent(box.value, this.#value)} of this zoom`),
                html("div", { class: "faint" }, hint),
            ],
        };
    }

    /**
     * @param {Wing} wing
     * @param {"caller" | "callee"} side
     * @param {() => void} list Goes to the list of the wing's first row, which no zoom would unfold.
     */
    wing({ rows }, side, list) {
        const page = this.#page;
        /** @param {Cell} cell */
        const zoom = (cell) => {
            const path = pathTo(cell).map((fn) => page.stacks.names[fn]);
            if (!path.length) list();
            else if (side === "callee") page.showRun([...this.#names, ...path]);
            else page.showRun([...path.reverse(), ...this.#names]);
        };
        return rows.map((row) => row.map((cell) => {
            const { fn, value, start, folded } = cell;
            const box = { fn, value, start, zoom: () => zoom(cell) };
            return folded
                ? this.#box({ ...box, kind: "folded", label: `${many(folded, side)} folded` },
                    cell.inner ? "Click to zoom in and unfold." : "Click to list them.")
                : this.#box({ ...box, kind: side, label: page.stacks.names[fn] },
                    "Click to zoom. Shift-click for this function alone.");
        }));
    }

    /** The run itself, the outermost frame first. */
    run() {
        const page = this.#page;
        const names = this.#names;
        const value = this.#value;
        if (!names.length)
            return [[this.#box({ kind: "run", label: `All ${page.figure.noun}`, value, zoom() {} }, "")]];
        const rows = names.map((label, i) => [this.#box({
            kind: "run", label, value, fn: page.stacks.numbers.get(label),
            zoom: () => page.showRun(names.slice(0, i + 1)),
        }, "Click to end the run here. Shift-click for this function alone.")]);
        if (rows.length > RUN_ROWS && !page.state.get("unfold")) {
            const inner = rows.length - RUN_ROWS + 1;
            rows.splice(2, inner, [this.#box({
                kind: "run", label: `… ${count(inner)} more frames`, value, zoom: () => page.set({ unfold: "run" }),
            }, "Click to show them.")]);
        }
        return rows;
    }
}
