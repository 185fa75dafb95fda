/* Computes the call tree, functions and hot paths from some call sites, and caches each. A key
 * names one of the sites' figures. */
/** @import {Stacks} from "heapsake/calls/stacks.js" */
/** @import {Frame, SiteColumns} from "heapsake/data/code.js" */
import { findRun } from "heapsake/calls/butterfly.js";
import { buildCallTree, mergeStacks, weigh, weighFunctions } from "heapsake/calls/call-tree.js";
import { hotPaths } from "heapsake/calls/hot-paths.js";
import { TRUNCATED, UNKNOWN_CALLERS, nameOf } from "heapsake/calls/stacks.js";

/** @typedef {"stack" | "own" | "line" | "function"} Grouping */

/**
 * Adds up the sites of each group. A group keeps its first stack.
 * @param {SiteColumns} sites
 * @param {(site: number) => unknown} groupOf
 * @returns {SiteColumns}
 */
function merged({ stack, user_frame, ...figures }, groupOf) {
    /** @type {SiteColumns} */
    const groups = { stack: [], user_frame: [] };
    /** @type {Map<unknown, number>} */
    const rows = new Map();
    const rowOfSite = stack.map((node, site) => {
        const group = groupOf(site);
        const row = rows.get(group) ?? groups.stack.push(node) - 1;
        groups.user_frame[row] ??= user_frame[site];
        rows.set(group, row);
        return row;
    });
    for (const [key, values] of Object.entries(figures)) {
        groups[key] = groups.stack.map(() => 0);
        values.forEach((value, site) => { groups[key][rowOfSite[site]] += value; });
    }
    return groups;
}

export class Analysis {
    /** @type {Map<string, unknown>} */
    #known = new Map();
    #leavesOut;

    /**
     * @param {Stacks} stacks
     * @param {{sites: SiteColumns, hidden: number[]}} view
     */
    constructor(stacks, { sites, hidden }) {
        this.stacks = stacks;
        this.sites = sites;
        /** 1 for each location that is hidden. */
        this.hidden = new Uint8Array(stacks.locations.length);
        for (const location of hidden) this.hidden[location] = 1;
        this.#leavesOut = hidden.length > 0 || stacks.folds.includes(1);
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

    /** @param {string} key */
    weights(key) {
        return this.#once(`weights ${key}`, () => weigh(this.tree, this.sites[key]));
    }

    /** @param {string} key */
    functions(key) {
        return this.#once(`functions ${key}`, () => weighFunctions(this.tree, this.weights(key)));
    }

    /**
     * @param {string} key
     * @param {number} percent
     */
    hotPaths(key, percent) {
        const weights = this.weights(key);
        const least = Math.max(1, (weights.total[0] * percent) / 100);
        return this.#once(`paths ${key} ${percent}`, () => hotPaths(this.tree, weights, least));
    }

    /**
     * A run of names as numbers, and the tree to look for it in. If a name stands for several
     * functions, they are one in that tree.
     * @param {string[]} names
     */
    resolve(names) {
        const { stacks: { numbers, namesakes }, tree } = this;
        const run = names.map((name) => numbers.get(name) ?? -1);
        const shared = new Map([...new Set(run)].flatMap((all) => (namesakes.get(all) ?? []).map((fn) => [fn, all])));
        /** @param {number} fn */
        const merge = (fn) => shared.get(fn) ?? fn;
        return { run: run.map(merge), tree: shared.size ? { ...tree, fn: tree.fn.map(merge) } : tree };
    }

    /**
     * Whether a zoom to this run of functions would show anything.
     * @param {string} key
     * @param {string[]} names
     */
    carries(key, names) {
        const { total } = this.weights(key);
        const fn = this.stacks.numbers.get(names[0]) ?? -1;
        if (names.length === 1 && !this.stacks.namesakes.has(fn)) return this.functions(key).total[fn] > 0;
        const { tree, run } = this.resolve(names);
        return findRun(tree, total, run).some((node) => total[node]);
    }

    /**
     * By function: the places at which it allocates or calls on, those with the most of a figure first.
     * @param {string} key
     * @returns {Map<number, Frame[]>}
     */
    places(key) {
        return this.#once(`places ${key}`, () => {
            const { parent, frame, frames, locations, functionAt } = this.stacks;
            const byStack = new Float64Array(parent.length);
            const byLocation = new Float64Array(locations.length);
            this.sites.stack.forEach((stack, site) => { byStack[stack] += this.sites[key][site]; });
            for (let stack = parent.length - 1; stack > TRUNCATED; stack--) {
                byStack[parent[stack]] += byStack[stack];
                for (const at of frames[frame[stack]]) byLocation[at] += byStack[stack];
            }
            /** @type {Map<number, Frame[]>} */
            const places = new Map();
            const used = [...locations.keys()].filter((at) => byLocation[at]);
            for (const at of used.sort((a, b) => byLocation[b] - byLocation[a]))
                if (!places.get(functionAt[at])?.push(locations[at])) places.set(functionAt[at], [locations[at]]);
            return places;
        });
    }

    /**
     * For each stack, a number that it shares with those that show the same lines.
     * @param {number[]} list
     * @param {Uint8Array} hidden
     */
    #shapes(list, hidden) {
        const numberAt = this.#once("lines", () => {
            /** @type {Map<string, number>} */
            const numbers = new Map();
            return Int32Array.from(this.stacks.locations, (at, index) => {
                const line = at.line ? JSON.stringify([nameOf(at), at.file, at.line]) : `${index}`;
                if (!numbers.has(line)) numbers.set(line, UNKNOWN_CALLERS + 1 + index);
                return numbers.get(line) ?? 0;
            });
        });
        return mergeStacks(this.stacks, list, hidden, numberAt).siteNodes;
    }

    /**
     * The sites, merged by what is shown of their stacks; by their user's frame and the callers that are as much the
     * user's; or by that frame's line or function.
     * @param {Grouping} by
     */
    grouped(by) {
        const { stacks, sites, hidden } = this;
        return this.#once(`grouped ${by}`, () => {
            if (by === "stack") {
                const shapes = this.#leavesOut && this.#shapes(sites.stack, hidden);
                return shapes ? merged(sites, (site) => shapes[site]) : sites;
            }
            const users = sites.stack.map((stack, site) => stacks.frameAt(stack, sites.user_frame[site], hidden));
            if (by !== "own") {
                // One line can have several calls, and so several locations.
                const keys = new Map([...new Set(users)].map(
                    (at) => [at, at && JSON.stringify([nameOf(at), by === "line" && at.place])]));
                return merged(sites, (site) => keys.get(users[site]));
            }
            const roles = users.map((at) => at?.role ?? 0);
            const byRole = new Map([...new Set(roles)].map((role) => [role, this.#shapes(
                sites.stack.map((stack, site) => (roles[site] === role ? stack : 0)), this.hiddenBelow(role))]));
            return merged(sites, (site) => `${roles[site]} ${byRole.get(roles[site])?.[site]}`);
        });
    }

    /** @param {number} role The locations of lower ones count as hidden too. */
    hiddenBelow(role) {
        return this.#once(`below ${role}`,
            () => this.hidden.map((is, at) => (is || this.stacks.locations[at].role < role ? 1 : 0)));
    }
}
