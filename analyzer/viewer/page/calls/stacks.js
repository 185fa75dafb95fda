/* The run's stacks, and a number and a name for each function.
 *
 * Functions that share a name in the source are namesakes. Here each has its home after that, as in
 * "init (net.c)". The name alone has a number too, which is in no stack and stands for them all. */
/** @import {Code, Frame} from "heapsake/data/code.js" */

/** The trie's root for stacks whose outer frames are unknown. Node 0 is the root for all others. */
export const TRUNCATED = 1;

/** Two placeholder functions, so that every block has a place in the call tree. */
export const NO_STACK = 0, UNKNOWN_CALLERS = 1;

/**
 * @param {string} name
 * @param {Frame | null} frame
 */
function withHome(name, frame) {
    return frame?.home ? `${name} (${frame.home})` : name;
}

/**
 * The name by which the page and its URL know a frame's function.
 * @param {Frame} frame
 */
export function nameOf(frame) {
    return withHome(frame.function, frame);
}

export class Stacks {
    names = ["(no stack)", "(unknown callers)"];
    numbers = new Map(this.names.map((name, number) => [name, number]));
    /** @type {(Frame | null)[]} A location of each function, for its shorter names and its module. */
    homes = [null, null];
    /** @type {Map<number, number[]>} The functions that each shared name stands for. */
    namesakes = new Map();

    /** @param {Code} code */
    constructor({ locations, frames, stacks, truncated_stack }) {
        this.locations = locations;
        this.frames = frames;
        this.truncatedText = truncated_stack;
        this.parent = Int32Array.from(stacks.parent);
        this.frame = Int32Array.from(stacks.frame);
        /** 1 for each stack that leaves out the interpreter's frames, and for each location that is one. */
        this.folds = new Uint8Array(stacks.parent.length);
        this.folds.set(stacks.folds);
        this.foldedAt = Uint8Array.from(locations, ({ folded }) => (folded ? 1 : 0));
        this.functionAt = Int32Array.from(locations, (location) => this.#number(location));
    }

    /**
     * @param {Frame} location
     * @returns {number}
     */
    #number(location) {
        const name = nameOf(location);
        const known = this.numbers.get(name);
        if (known !== undefined) return known;
        const number = this.names.push(name) - 1;
        this.homes.push(location);
        this.numbers.set(name, number);
        if (location.home) {
            const shared = this.#number({ ...location, home: undefined });
            if (!this.namesakes.get(shared)?.push(number)) this.namesakes.set(shared, [number]);
        }
        return number;
    }

    /**
     * @param {number} stack
     * @param {Uint8Array} [hidden]
     * @returns {{frames: Frame[], truncated: boolean}} The innermost frame is first. None is folded.
     */
    expand(stack, hidden) {
        const frames = [];
        let node = stack;
        for (; node > TRUNCATED; node = this.parent[node])
            for (const location of this.frames[this.frame[node]])
                if (!hidden?.[location]) frames.push(this.locations[location]);
        return { frames, truncated: node === TRUNCATED };
    }

    /**
     * @param {number} stack
     * @param {number} index As in the frames that `expand` gives.
     * @param {Uint8Array} hidden
     * @returns {Frame | undefined}
     */
    frameAt(stack, index, hidden) {
        for (let node = stack; node > TRUNCATED; node = this.parent[node])
            for (const location of this.frames[this.frame[node]])
                if (!hidden[location] && !index--) return this.locations[location];
        return undefined;
    }

    /**
     * Whether each stack shows a frame that passes a test.
     * @param {(frame: Frame) => boolean} wanted
     * @param {Uint8Array} hidden
     * @returns {(stack: number) => boolean}
     */
    having(wanted, hidden) {
        const { locations, parent, folds, foldedAt } = this;
        // One bit says that it has such a frame, and the next that it has one that is not folded.
        const byFrame = this.frames.map((list) => list.reduce(
            (bits, at) => (hidden[at] || !wanted(locations[at]) ? bits : bits | (foldedAt[at] ? 1 : 3)), 0));
        const bits = new Uint8Array(parent.length);
        for (let stack = TRUNCATED + 1; stack < parent.length; stack++)
            bits[stack] = bits[parent[stack]] | byFrame[this.frame[stack]];
        return (stack) => Boolean(bits[stack] & (1 << folds[stack]));
    }

    /** @param {string} name A function's. */
    homeOf(name) {
        return this.homes[this.numbers.get(name) ?? NO_STACK];
    }

    /** @param {string} name A function's, which the analyzer has shortened: see base/short_name.h. */
    shortName(name) {
        const home = this.homeOf(name);
        return home?.short_name ? withHome(home.short_name, home) : name;
    }

    /** @param {string} name The same, without template arguments and parameters. */
    bareName(name) {
        const home = this.homeOf(name);
        return home?.bare_name ? withHome(home.bare_name, home) : this.shortName(name);
    }
}
