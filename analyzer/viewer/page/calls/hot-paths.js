/* Finds the hot paths: the runs of frames that weigh at least a threshold, and would weigh less than
 * it with one more frame at either end. A run's weight is that of the stacks that contain it. */
/** @import {CallTree, Weights} from "heapsake/calls/call-tree.js" */

/**
 * Every occurrence of one run: the nodes at which it ends, in preorder, and those at which it starts.
 * @typedef {{length: number, value: number, countedUpTo: number, ends: number[], starts: number[]}} Run
 * @typedef {{value: number, functions: number[]}} HotPath The outermost function is first.
 */

/**
 * @param {CallTree} tree
 * @param {Float64Array} total
 * @returns {Int32Array} For each node, the function that all of its weight goes on to, or -1.
 */
function soleCallees({ fn, parent }, total) {
    const sole = new Int32Array(fn.length).fill(-1);
    for (let node = 1; node < fn.length; node++)
        if (total[node] === total[parent[node]]) sole[parent[node]] = fn[node];
    return sole;
}

/**
 * Grows runs outwards from their innermost function, for as long as they are heavy enough.
 * @param {CallTree} tree
 * @param {Weights} weights
 * @param {number} least Above 0.
 * @returns {HotPath[]}
 */
export function hotPaths(tree, { total }, least) {
    const { fn, parent, end } = tree;

    /**
     * Sorts occurrences, which must come in preorder, into runs by one function of each.
     * @param {number} length
     * @param {(add: (key: number, start: number, last: number) => void) => void} each
     */
    const heavyRuns = (length, each) => {
        /** @type {Map<number, Run>} */
        const runs = new Map();
        each((key, start, last) => {
            let run = runs.get(key);
            if (!run) runs.set(key, run = { length, value: 0, countedUpTo: 0, ends: [], starts: [] });
            run.ends.push(last);
            run.starts.push(start);
            if (last < run.countedUpTo) return;
            run.value += total[last];
            run.countedUpTo = end[last];
        });
        return [...runs.values()].filter((run) => run.value >= least);
    };

    /** @param {Run} run */
    const withCaller = ({ length, starts, ends }) => heavyRuns(length + 1, (add) => {
        for (let i = 0; i < ends.length; i++)
            if (parent[starts[i]]) add(fn[parent[starts[i]]], parent[starts[i]], ends[i]);
    });

    /** @param {Run} run */
    const growsInwards = ({ length, ends }) => heavyRuns(length + 1, (add) => {
        const children = [];
        for (const node of ends)
            for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
        for (const child of Int32Array.from(children).sort()) add(fn[child], 0, child);
    }).length > 0;

    const sole = soleCallees(tree, total);
    const paths = [];
    const pending = heavyRuns(1, (add) => {
        for (let node = 1; node < fn.length; node++) if (total[node]) add(fn[node], node, node);
    });
    for (let run = pending.pop(); run; run = pending.pop()) {
        // If one callee always follows, it follows every longer run too, and none is a hot path.
        const callee = sole[run.ends[0]];
        if (callee >= 0 && run.ends.every((node) => sole[node] === callee)) continue;

        const longer = withCaller(run);
        pending.push(...longer);
        if (longer.length || growsInwards(run)) continue;
        const functions = [];
        for (let node = run.ends[0]; functions.length < run.length; node = parent[node])
            functions.push(fn[node]);
        paths.push({ value: run.value, functions: functions.reverse() });
    }
    return paths;
}
