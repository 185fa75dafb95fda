/* The flame graph. Boxes turns callers and callees into boxes, with their labels, colours and
 * actions. FlameGraph draws those, and moves among them by pointer and keyboard. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Analysis} from "heapsake/calls/analysis.js" */
/** @import {Cell, Wing} from "heapsake/calls/butterfly.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Target} from "heapsake/widgets/stacks.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { hideTip, html, showTip } from "heapsake/base/dom.js";
import { basename, count, many } from "heapsake/base/format.js";
import { pathTo } from "heapsake/calls/butterfly.js";
import { describePlaces, nameParts, partSpans } from "heapsake/widgets/stacks.js";

export const ROW_PIXELS = 20;
const LINES_NAMED = 6;

/** @typedef {Pick<Cell, "value" | "beside">} Values */

/**
 * What a graph shows, and how it words that.
 * @typedef {object} Measure
 * @property {Analysis} analysis
 * @property {string} key The figure that is a box's width, and its `value`.
 * @property {string[]} besideKeys The figures of its `beside`.
 * @property {string} placesKey The figure that ranks a function's lines.
 * @property {string[]} names The run that it is zoomed to.
 * @property {string} noun
 * @property {string} title Of the whole graph.
 * @property {(values: Values) => Pick<Box, "figure" | "trend">} look
 * @property {(values: Values, zoomed: number) => Child[]} tip
 * @property {(values: Values) => Child[]} sum
 * @property {(whole: number) => Column<Values>} column
 */

/** @typedef {Target & Measure} Subject */

/**
 * @typedef {object} Box
 * @property {number} left A share of the width.
 * @property {number} width
 * @property {string} label
 * @property {() => ReturnType<typeof nameParts>} caption What a function's box shows.
 * @property {string} figure Shown after the label if there is room.
 * @property {number} value
 * @property {number} fn -1 if it is no function.
 * @property {"callee" | "caller" | "run" | "folded"} kind
 * @property {number} [hue]
 * @property {number} [trend] From -1, if all of it shrank, to 1. It colours the box in place of the hue.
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

/** @param {Box} box */
function drawCaption(box) {
    const { scope, ...parts } = box.fn < 0 ? { scope: "", own: box.label } : box.caption();
    // In a narrow box, a letter or two of the scopes would only crowd the name.
    const caption = html("span", { class: "name" }, partSpans(box.width < 0.1 ? parts : { scope, ...parts }));
    // If the figure leaves less than this, it wraps out of sight.
    caption.style.flexBasis = `${parts.own.length + 4}ch`;
    return caption;
}

/**
 * @param {Box} box
 * @param {number} y
 */
function drawBox(box, y) {
    const element = html("div", {
        class: `box ${box.kind}`, role: "button", tabindex: -1, "data-value": box.value,
        "aria-label": `${box.label}, ${box.figure}`,
    }, box.width > (box.fn < 0 ? 0.06 : 0.02) && drawCaption(box),
    box.width > 0.15 && html("span", { class: "amount" }, box.figure));
    element.style.left = `${100 * box.left}%`;
    element.style.width = `${100 * box.width}%`;
    element.style.top = `${y * ROW_PIXELS}px`;
    if (box.hue !== undefined) element.style.setProperty("--hue", `${box.hue}`);
    if (box.trend !== undefined) {
        element.classList.add(box.trend > 0 ? "grew" : box.trend < 0 ? "shrank" : "level");
        element.style.setProperty("--strength", `${Math.abs(box.trend)}`);
    }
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
    #subject;
    #whole;

    /**
     * @param {Page} page
     * @param {Subject} subject
     * @param {Values} whole The run's.
     */
    constructor(page, subject, whole) {
        this.#page = page;
        this.#subject = subject;
        this.#whole = whole;
        this.programs = new Set(page.run.processes.map(({ name }) => name));
    }

    /**
     * A module has a hue, which its functions vary a little. Programs have the first.
     * @param {number} fn
     */
    #hue(fn) {
        const home = this.#subject.stacks.homes[fn];
        if (!home) return undefined;
        const module = basename(home.module);
        const isProgram = this.programs.has(module) || !module.includes(".so");
        return HUES[isProgram ? 0 : 1 + (hash(module) % (HUES.length - 1))] + (hash(home.function) % 29) - 14;
    }

    /**
     * Its file and lines, and its module.
     * @param {number} fn
     */
    #where(fn) {
        const { analysis, placesKey, stacks } = this.#subject;
        const frames = (stacks.namesakes.get(fn) ?? [fn]).flatMap((one) => analysis.places(placesKey).get(one) ?? []);
        const { module, nameless } = frames[0] ?? stacks.homes[fn] ?? {};
        return [...new Set([describePlaces(frames, LINES_NAMED), !nameless && module])].filter(Boolean).join(" in ");
    }

    /**
     * @param {Pick<Box, "kind" | "label" | "zoom"> & Values & {fn?: number, start?: number}} box
     * @param {string} hint
     * @returns {Box}
     */
    #box({ fn = -1, start = 0, ...box }, hint) {
        const subject = this.#subject;
        const whole = this.#whole.value;
        return {
            caption: () => nameParts(subject.stacks, box.label, box.value > 0.6 * whole ? "short" : "bare"),
            ...box, ...subject.look(box), fn, hue: this.#hue(fn), left: start / whole, width: box.value / whole,
            isolate: fn < 0 ? undefined : () => subject.showRun([box.label]),
            tip: () => [
                html("div", { class: "code" }, box.label), html("div", { class: "place" }, this.#where(fn)),
                ...subject.tip(box, whole), html("div", { class: "faint" }, hint),
            ],
        };
    }

    /**
     * @param {Wing} wing
     * @param {"caller" | "callee"} side
     * @param {() => void} list Goes to the list of the wing's first row, which no zoom would unfold.
     */
    wing({ rows }, side, list) {
        const { stacks, names, showRun } = this.#subject;
        /** @param {Cell} cell */
        const zoom = (cell) => {
            const path = pathTo(cell).map((fn) => stacks.names[fn]);
            if (!path.length) list();
            else showRun(side === "callee" ? [...names, ...path] : [...path.reverse(), ...names]);
        };
        return rows.map((row) => row.map((cell) => {
            const { fn, value, beside, start, folded } = cell;
            const box = { fn, value, beside, start, zoom: () => zoom(cell) };
            return folded
                ? this.#box({ ...box, kind: "folded", label: `${many(folded, side)} folded` },
                    cell.inner ? "Click to zoom in and unfold." : "Click to list them.")
                : this.#box({ ...box, kind: side, label: stacks.names[fn] },
                    "Click to zoom. Shift-click for this function alone.");
        }));
    }

    /** The run itself, the outermost frame first. */
    run() {
        const page = this.#page;
        const { stacks, names, title, showRun } = this.#subject;
        const whole = this.#whole;
        if (!names.length) return [[this.#box({ ...whole, kind: "run", label: title, zoom() {} }, "")]];
        const rows = names.map((label, i) => [this.#box({
            ...whole, kind: "run", label, fn: stacks.numbers.get(label), zoom: () => showRun(names.slice(0, i + 1)),
        }, "Click to end the run here. Shift-click for this function alone.")]);
        if (rows.length > RUN_ROWS && !page.state.get("unfold")) {
            const inner = rows.length - RUN_ROWS + 1;
            rows.splice(2, inner, [this.#box({
                ...whole, kind: "run", label: `… ${count(inner)} more frames`, zoom: () => page.set({ unfold: "run" }),
            }, "Click to show them.")]);
        }
        return rows;
    }
}
