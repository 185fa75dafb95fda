/* The callers and callees of a run of frames: the two "wings" of the zoomed flame graph.
 *
 * A stack that contains the run more than once counts only at the outermost occurrence, so both
 * wings add up to the same total, and recursion is not counted twice. */
/** @import {CallTree, Weights} from "heapsake/calls/call-tree.js" */

const FOLD_SHARE = 0.005;

/**
 * @typedef {object} Cell
 * @property {number} fn -1 if it is several small functions, folded into one cell.
 * @property {number} folded How many functions are folded into it.
 * @property {number} value
 * @property {number[]} beside Its values by the other weights.
 * @property {number} start Its distance from the left edge, in the unit of `value`.
 * @property {Cell | null} inner Its neighbour towards the run.
 */

/**
 * @typedef {object} Wing
 * @property {Cell[][]} rows From the run outwards, each from left to right.
 * @property {Pick<Cell, "fn" | "value" | "beside">[]} nearest The first row with nothing folded.
 */

/**
 * The nodes of the call tree that one cell merges, and what each adds to it.
 * @typedef {{fn: number, value: number, nodes: number[], values: number[]}} Bundle
 * @typedef {(node: number, value: number, add: (node: number, value: number) => void) => void} Step
 */

/**
 * The nodes at which the run's outermost occurrences end: Knuth-Morris-Pratt down every path.
 * @param {CallTree} tree
 * @param {Float64Array} total
 * @param {number[]} run
 */
export function findRun({ fn, parent, end }, total, run) {
    if (!run.length) return [0];
    const fallback = new Int32Array(run.length + 1);
    /** @type {(matched: number, next: number) => number} */
    const advance = (matched, next) => {
        let length = matched;
        while (length && run[length] !== next) length = fallback[length];
        return run[length] === next ? length + 1 : 0;
    };
    for (let i = 1; i < run.length; i++) fallback[i + 1] = advance(fallback[i], run[i]);

    const ends = [];
    const matched = new Int32Array(fn.length);
    for (let node = 1; node < fn.length;) {
        matched[node] = advance(matched[parent[node]], fn[node]);
        const whole = matched[node] === run.length;
        if (whole && total[node]) ends.push(node);
        node = whole || !total[node] ? end[node] : node + 1;
    }
    return ends;
}

/**
 * @param {CallTree} tree
 * @param {Bundle | undefined} bundle
 * @param {Step} step
 * @returns {Map<number, Bundle>} What lies one step further out, by function.
 */
function spread(tree, bundle, step) {
    /** @type {Map<number, Bundle>} */
    const bundles = new Map();
    /** @type {(node: number, value: number) => void} */
    const add = (node, value) => {
        const fn = tree.fn[node];
        let next = bundles.get(fn);
        if (!next) bundles.set(fn, next = { fn, value: 0, nodes: [], values: [] });
        next.value += value;
        // Paths meet on their way to the root. Joining them there saves most of the walk.
        if (next.nodes.at(-1) === node) {
            next.values[next.values.length - 1] += value;
        } else {
            next.nodes.push(node);
            next.values.push(value);
        }
    };
    bundle?.nodes.forEach((node, i) => step(node, bundle.values[i], add));
    return bundles;
}

/**
 * @param {CallTree} tree
 * @param {{first: Bundle, step: Step}[]} ways One for each kind of weight. The first decides on the cells.
 * @param {number} rowsMax Whatever is in the row after these is folded.
 * @returns {Wing}
 */
function growWing(tree, ways, rowsMax) {
    /** @type {Wing} */
    const wing = { rows: [], nearest: [] };
    /** @type {[Cell | null, (Bundle | undefined)[]][]} */
    let edge = [[null, ways.map(({ first }) => first)]];
    while (edge.length) {
        const least = wing.rows.length < rowsMax ? ways[0].first.value * FOLD_SHARE : Infinity;
        /** @type {Cell[]} */
        const row = [];
        /** @type {typeof edge} */
        const nextEdge = [];
        for (const [inner, bundles] of edge) {
            const [own, ...others] = ways.map(({ step }, i) => spread(tree, bundles[i], step));
            const parts = [...own.values()].sort((a, b) => b.value - a.value || a.fn - b.fn).map(
                ({ fn, value }) => ({ fn, value, beside: others.map((other) => other.get(fn)?.value ?? 0) }));
            if (!inner) wing.nearest = parts;
            const rest = { fn: -1, folded: 0, value: 0, beside: others.map(() => 0), start: inner?.start ?? 0, inner };
            for (const next of parts) {
                if (next.value < least) {
                    rest.folded++;
                    rest.value += next.value;
                    next.beside.forEach((value, i) => { rest.beside[i] += value; });
                    continue;
                }
                const cell = { ...next, folded: 0, start: rest.start, inner };
                rest.start += next.value;
                row.push(cell);
                nextEdge.push([cell, [own, ...others].map((one) => one.get(next.fn))]);
            }
            if (rest.folded) row.push(rest);
        }
        if (row.length) wing.rows.push(row);
        edge = nextEdge;
    }
    return wing;
}

/**
 * Where each wing begins, and how it grows, by one kind of weight.
 * @param {CallTree} tree
 * @param {Weights} weights
 * @param {number[]} run
 */
function waysOut(tree, { total }, run) {
    const { parent, end } = tree;
    const ends = findRun(tree, total, run);
    const values = ends.map((node) => total[node]);
    const value = values.reduce((sum, one) => sum + one, 0);
    const starts = ends.map((last) => {
        let node = last;
        for (let i = 1; i < run.length; i++) node = parent[node];
        return node;
    });

    /** @type {Step} */
    const toCaller = (node, weight, add) => {
        if (parent[node]) add(parent[node], weight);
    };
    /** @type {Step} */
    const toCallees = (node, _, add) => {
        for (let child = node + 1; child < end[node]; child = end[child])
            if (total[child]) add(child, total[child]);
    };
    return {
        value,
        callers: { first: { fn: -1, value, nodes: starts, values }, step: toCaller },
        callees: { first: { fn: -1, value, nodes: ends, values }, step: toCallees },
    };
}

/**
 * @param {CallTree} tree
 * @param {Weights} weights
 * @param {number[]} run Functions, the outermost first. With none, the callees are the whole tree.
 * @param {number} rowsMax
 * @param {Weights[]} beside Other weights to add up for the same cells.
 * @returns {{value: number, beside: number[], callers: Wing, callees: Wing}}
 */
export function butterfly(tree, weights, run, rowsMax, beside = []) {
    const ways = [weights, ...beside].map((one) => waysOut(tree, one, run));
    return {
        value: ways[0].value,
        beside: ways.slice(1).map(({ value }) => value),
        callers: growWing(tree, ways.map(({ callers }) => callers), rowsMax),
        callees: growWing(tree, ways.map(({ callees }) => callees), rowsMax),
    };
}

/**
 * The functions from the run out to a cell. A folded cell has the path of its inner neighbour.
 * @param {Cell} cell
 */
export function pathTo(cell) {
    const path = [];
    for (let at = cell.folded ? cell.inner : cell; at; at = at.inner) path.push(at.fn);
    return path.reverse();
}
