/* The selected stacks as a tree of functions, and the sums over it. A tree can have millions of
 * nodes and be thousands deep, so it is typed arrays, and nothing here recurses. */
/** @import {Stacks} from "heapsake/calls/stacks.js" */
import { NO_STACK, TRUNCATED, UNKNOWN_CALLERS } from "heapsake/calls/stacks.js";

/**
 * The nodes are in preorder: node 0 is the root, and the subtree of n is from n up to end[n].
 * @typedef {object} CallTree
 * @property {number} functions How many function numbers there are.
 * @property {Int32Array} fn The function of each node; -1 for the root.
 * @property {Int32Array} parent
 * @property {Int32Array} end
 * @property {Int32Array} nodeOfSite
 */

/** @typedef {{self: Float64Array, total: Float64Array}} Weights */

class Trie {
    count = 1;

    /** @param {number} capacity */
    constructor(capacity) {
        this.fn = new Int32Array(capacity);
        this.parent = new Int32Array(capacity);
        this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * capacity)));
    }

    /**
     * @param {number} parent
     * @param {number} fn
     */
    child(parent, fn) {
        const mask = this.slots.length - 1;
        const hash = Math.imul(parent, 0x9e3779b1) ^ Math.imul(fn, 0x85ebca6b);
        let slot = (hash ^ (hash >>> 15)) & mask;
        for (; this.slots[slot]; slot = (slot + 1) & mask) {
            const node = this.slots[slot];
            if (this.parent[node] === parent && this.fn[node] === fn) return node;
        }
        this.fn[this.count] = fn;
        this.parent[this.count] = parent;
        this.slots[slot] = this.count;
        return this.count++;
    }
}

/**
 * @param {Trie} trie
 * @param {Int32Array} siteNodes
 * @param {number} functions
 * @returns {CallTree}
 */
function inPreorder(trie, siteNodes, functions) {
    const { count } = trie;
    const size = new Int32Array(count).fill(1);
    for (let node = count - 1; node > 0; node--) size[trie.parent[node]] += size[node];

    const [fn, parent, end, place, nextPlace] = Array.from({ length: 5 }, () => new Int32Array(count));
    fn[0] = -1;
    end[0] = count;
    nextPlace[0] = 1;
    for (let node = 1; node < count; node++) {
        const above = trie.parent[node];
        const at = nextPlace[above];
        place[node] = at;
        nextPlace[above] += size[node];
        nextPlace[node] = at + 1;
        fn[at] = trie.fn[node];
        parent[at] = place[above];
        end[at] = at + size[node];
    }
    return { functions, fn, parent, end, nodeOfSite: siteNodes.map((node) => place[node]) };
}

/**
 * Puts what is shown of some stacks into one trie.
 * @param {Stacks} stacks
 * @param {number[]} siteStacks
 * @param {Uint8Array} hidden
 * @param {Int32Array} numberAt By location. Those of one number are merged. It is above the placeholders'.
 */
export function mergeStacks(stacks, siteStacks, hidden, numberAt) {
    const { parent, frame, frames, folds, foldedAt } = stacks;
    // An outer part can be shared by stacks that fold and by others, so it has a bit for each.
    const needed = new Uint8Array(parent.length);
    for (const stack of siteStacks) needed[stack] |= 1 << folds[stack];
    let capacity = 3; // the root and the two placeholder functions
    for (let stack = parent.length - 1; stack > TRUNCATED; stack--) {
        if (!needed[stack]) continue;
        needed[parent[stack]] |= needed[stack];
        capacity += frames[frame[stack]].length * (needed[stack] === 3 ? 2 : 1);
    }

    const trie = new Trie(capacity);
    const nodeOfStack = [0, 1].map((folding) => {
        const nodes = new Int32Array(parent.length);
        if (needed[TRUNCATED]) nodes[TRUNCATED] = trie.child(0, UNKNOWN_CALLERS);
        for (let stack = TRUNCATED + 1; stack < parent.length; stack++) {
            if (!(needed[stack] & (1 << folding))) continue;
            const locations = frames[frame[stack]];
            let node = nodes[parent[stack]];
            for (let i = locations.length - 1; i >= 0; i--) {
                const at = locations[i];
                if (!hidden[at] && !(folding && foldedAt[at])) node = trie.child(node, numberAt[at]);
            }
            nodes[stack] = node;
        }
        return nodes;
    });
    const siteNodes = new Int32Array(siteStacks).map(
        (stack) => nodeOfStack[folds[stack]][stack] || trie.child(0, NO_STACK));
    return { trie, siteNodes };
}

/**
 * @param {Stacks} stacks
 * @param {number[]} siteStacks
 * @param {Uint8Array} hidden
 * @returns {CallTree}
 */
export function buildCallTree(stacks, siteStacks, hidden) {
    const { trie, siteNodes } = mergeStacks(stacks, siteStacks, hidden, stacks.functionAt);
    return inPreorder(trie, siteNodes, stacks.names.length);
}

/**
 * @param {CallTree} tree
 * @param {number[]} values One for each site.
 * @returns {Weights} By node.
 */
export function weigh({ parent, nodeOfSite }, values) {
    const self = new Float64Array(parent.length);
    for (let site = 0; site < values.length; site++) self[nodeOfSite[site]] += values[site];
    const total = self.slice();
    for (let node = parent.length - 1; node > 0; node--) total[parent[node]] += total[node];
    return { self, total };
}

/**
 * A stack counts once for a function, however often the function is in it.
 * @param {CallTree} tree
 * @param {Weights} weights
 * @returns {Weights} By function.
 */
export function weighFunctions({ functions, fn, end }, weights) {
    const self = new Float64Array(functions);
    const total = new Float64Array(functions);
    const countedUpTo = new Int32Array(functions);
    for (let node = 1; node < fn.length; node++) {
        self[fn[node]] += weights.self[node];
        if (node < countedUpTo[fn[node]]) continue;
        total[fn[node]] += weights.total[node];
        countedUpTo[fn[node]] = end[node];
    }
    return { self, total };
}

/**
 * The weight of the stacks that have any of some functions.
 * @param {CallTree} tree
 * @param {Weights} weights
 * @param {boolean[]} chosen By function.
 */
export function weighAny({ fn, end }, { total }, chosen) {
    let sum = 0;
    for (let node = 1; node < fn.length; node = chosen[fn[node]] ? end[node] : node + 1)
        if (chosen[fn[node]]) sum += total[node];
    return sum;
}
