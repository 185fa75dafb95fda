/* The run's stacks, and a number for each function name. Functions with the same name get the same
 * number, since no filter could tell them apart. */
/** @import {Code, Frame} from "heapsake/data/code.js" */

/** The trie's root for stacks whose outer frames are unknown. Node 0 is the root for all others. */
export const TRUNCATED = 1;

/** Two placeholder functions, so that every block has a place in the call tree. */
export const NO_STACK = 0, UNKNOWN_CALLERS = 1;

export class Stacks {
    /** @param {Code} code */
    constructor({ locations, frames, stacks }) {
        this.locations = locations;
        this.frames = frames;
        this.parent = Int32Array.from(stacks.parent);
        this.frame = Int32Array.from(stacks.frame);
        this.names = ["(no stack)", "(unknown callers)"];
        /** @type {(Frame | null)[]} A location of each function, for its file and module. */
        this.homes = [null, null];
        this.numbers = new Map(this.names.map((name, number) => [name, number]));
        this.functionAt = Int32Array.from(locations, (location) => {
            let number = this.numbers.get(location.function);
            if (number === undefined) {
                number = this.names.push(location.function) - 1;
                this.homes.push(location);
                this.numbers.set(location.function, number);
            }
            return number;
        });
    }

    /**
     * @param {number} stack
     * @param {Uint8Array} [hidden]
     * @returns {{frames: Frame[], truncated: boolean}} The innermost frame is first.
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

    /** @param {string} name A function's, which the analyzer has shortened: see base/short_name.h. */
    shortName(name) {
        return this.homes[this.numbers.get(name) ?? NO_STACK]?.short_name ?? name;
    }

    /** @param {string} name The same, without template arguments and parameters. */
    bareName(name) {
        return this.homes[this.numbers.get(name) ?? NO_STACK]?.bare_name ?? this.shortName(name);
    }
}
