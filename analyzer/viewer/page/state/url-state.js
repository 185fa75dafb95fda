/* Everything that the user has chosen, as it is kept in the URL's hash. A State is immutable. */
/** @import {Filter} from "heapsake/data/documents.js" */

/** Each filter's key, and the words that go before its value. */
export const FILTER_TITLES = new Map([
    ["in-phase", "Phase"], ["owner", "Owner"], ["thread", "Thread"], ["process", "Process"],
    ["allocated", "Allocated"], ["freed", "Freed"], ["live", "Live"],
    ["size", "Size"], ["lifetime", "Lifetime"],
    ["under", "Under"], ["not-under", "Not under"], ["hide", "Hide frames"],
]);

export const REPEATING = new Set(["under", "not-under", "hide"]);

export class State {
    #values;

    /** @param {string} hash */
    constructor(hash) {
        this.#values = new URLSearchParams(hash.replace(/^#/, ""));
    }

    /** @param {string} key */
    get(key) {
        return this.#values.get(key);
    }

    /** @param {string} key */
    all(key) {
        return this.#values.getAll(key);
    }

    /** @returns {Filter[]} */
    get filters() {
        return [...this.#values].filter(([key]) => FILTER_TITLES.has(key));
    }

    /** @param {Record<string, string | string[] | null>} changes Null removes a key. */
    with(changes) {
        const next = new State(this.toString());
        for (const [key, value] of Object.entries(changes)) {
            next.#values.delete(key);
            for (const one of [value ?? []].flat()) next.#values.append(key, one);
        }
        return next;
    }

    /**
     * @param {string} key
     * @param {string} value
     */
    withFilter(key, value) {
        return this.with({ [key]: REPEATING.has(key) ? [...new Set([...this.all(key), value])] : value });
    }

    /**
     * @param {string} key
     * @param {string} value
     */
    withoutFilter(key, value) {
        return this.with({ [key]: this.all(key).filter((other) => other !== value) });
    }

    withoutFilters() {
        return this.with(Object.fromEntries([...FILTER_TITLES.keys()].map((key) => [key, null])));
    }

    /** Lets each table have its own order again. */
    withoutSorting() {
        return this.with(Object.fromEntries([...this.#values.keys()].filter((key) => key.startsWith("sort-"))
            .map((key) => [key, null])));
    }

    toString() {
        return this.#values.toString();
    }
}
