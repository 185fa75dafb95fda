/* Computes the call tree, functions and hot paths from one view's call sites, and caches each. */
/** @import {Stacks} from "heapsake/calls/stacks.js" */
/** @import {Key, Sites, View} from "heapsake/data/documents.js" */
import { buildCallTree, weigh, weighFunctions } from "heapsake/calls/call-tree.js";
import { hotPaths } from "heapsake/calls/hot-paths.js";
import { FIGURES } from "heapsake/data/figures.js";

export class Analysis {
    /** @type {Map<string, unknown>} */
    #known = new Map();

    /**
     * @param {Stacks} stacks
     * @param {Pick<View, "sites" | "hidden">} view
     */
    constructor(stacks, { sites, hidden }) {
        this.stacks = stacks;
        this.sites = sites;
        /** 1 for each location that is hidden. */
        this.hidden = new Uint8Array(stacks.locations.length);
        for (const location of hidden) this.hidden[location] = 1;
    }

    /**
     * @template T
     * @param {string} name
     * @param {() => T} compute
     */
    #once(name, compute) {
        if (!this.#known.has(name)) this.#known.set(name, compute());
        return /** @type {T} */ (this.#known.get(name));
    }

    get tree() {
        return this.#once("tree", () => buildCallTree(this.stacks, this.sites.stack, this.hidden));
    }

    /** @param {Key} key */
    weights(key) {
        return this.#once(`weights ${key}`, () => weigh(this.tree, this.sites[key]));
    }

    /** @param {Key} key */
    functions(key) {
        return this.#once(`functions ${key}`, () => weighFunctions(this.tree, this.weights(key)));
    }

    /**
     * @param {Key} key
     * @param {number} percent
     */
    hotPaths(key, percent) {
        const weights = this.weights(key);
        const least = Math.max(1, (weights.total[0] * percent) / 100);
        return this.#once(`paths ${key} ${percent}`, () => hotPaths(this.tree, weights, least));
    }

    /** The sites, merged by the line of their user's frame. Each keeps one of its stacks. */
    get lines() {
        return this.#once("lines", () => {
            const { sites } = this;
            const lines = /** @type {Sites} */ ({});
            lines.stack = [];
            lines.user_frame = [];
            /** @type {Map<string, number>} */
            const rows = new Map();
            const rowOfSite = sites.stack.map((stack, site) => {
                const at = this.stacks.frameAt(stack, sites.user_frame[site], this.hidden);
                // One line can have several calls, and so several locations.
                const line = JSON.stringify([at?.function, at?.file, at?.place, at?.module]);
                const row = rows.get(line) ?? lines.stack.push(stack) - 1;
                lines.user_frame[row] ??= sites.user_frame[site];
                rows.set(line, row);
                return row;
            });
            for (const { key } of FIGURES) {
                const sums = lines.stack.map(() => 0);
                sites[key].forEach((value, site) => { sums[rowOfSite[site]] += value; });
                lines[key] = sums;
            }
            return lines;
        });
    }
}
