/* Turns a butterfly into the flame graph's boxes: their words, colours and what a click does. */
/** @import {Cell, Wing} from "heapsake/butterfly.js" */
/** @import {Box} from "heapsake/flame-graph.js" */
/** @import {Page} from "heapsake/page.js" */
import { pathTo } from "heapsake/butterfly.js";
import { html } from "heapsake/dom.js";
import { basename, count, many, percent } from "heapsake/format.js";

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
     * @param {number} value What it carries.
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
        return {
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
     * @param {() => void} list Shows the wing's first row in full, where no zoom would unfold it.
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
