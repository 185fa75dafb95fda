/* Where views and the tabs' documents come from: the server, or the file itself. */
/** @import {Filter, View, Views} from "heapsake/data/documents.js" */
import { part } from "heapsake/base/dom.js";

/** A view of a large trace takes tens of megabytes. These are enough for the back button. */
const VIEWS_KEPT = 4;

/** @param {Filter[]} filters */
export function queryOf(filters) {
    return filters.map((pair) => pair.map(encodeURIComponent).join("=")).sort().join("&");
}

/**
 * Whether its filters leave out some blocks of the processes that they take.
 * @param {View} view
 */
export function picksBlocks({ filter }) {
    return filter.some(([key]) => key !== "process" && key !== "hide");
}

/** @param {string} id */
export function readEmbedded(id) {
    const script = part(id);
    // The text can be tens of megabytes, and is needed once.
    script.remove();
    return JSON.parse(script.textContent);
}

/** @param {string} url */
async function request(url) {
    const response = await fetch(url).catch(() => {
        throw new Error("the server does not answer. Is heapsake view still running?");
    });
    if (response.ok) return response.json();
    if (response.status === 400) throw new Error((await response.json()).error);
    throw new Error(response.status === 403
        ? "heapsake view was started again, and has a new URL. Open the one that it printed."
        : `the server answered with status ${response.status}.`);
}

export class Source {
    #builtIn;
    /** @type {Map<string, View>} */
    #recent = new Map();
    /** @type {Map<string, unknown>} */
    #tabDocuments = new Map();

    /** @param {Views} views */
    constructor({ served, views, left_out }) {
        this.#builtIn = new Map(views.map((view) => [queryOf(view.filter), view]));
        this.served = served;
        this.leftOut = left_out;
        this.whole = this.#builtIn.get("") ?? views[0];
    }

    /**
     * @param {string} name A row of tab_documents, in analyzer/viewer/page.c; or a checkpoint's document.
     * @returns {unknown} The document; or a promise, after which this gives the document.
     */
    tabDocument(name) {
        const known = this.#tabDocuments;
        if (!known.has(name))
            known.set(name, !this.served ? readEmbedded(name) : request(name).then(
                (answer) => known.set(name, answer),
                (error) => {
                    known.delete(name);
                    throw error;
                }));
        return known.get(name);
    }

    /**
     * A file leaves out the documents of some checkpoints.
     * @param {string} name
     */
    has(name) {
        return this.served || this.#tabDocuments.has(name) || document.getElementById(name) !== null;
    }

    /** @param {Filter[]} filters */
    offers(filters) {
        return this.served || this.#builtIn.has(queryOf(filters));
    }

    /**
     * If it fails, the error's message is meant for the user.
     * @param {Filter[]} filters
     * @param {string | null} zoom A file has no finer timeline to give, and ignores it.
     * @returns {Promise<View>}
     */
    async view(filters, zoom) {
        const query = queryOf(zoom && this.served ? [...filters, ["window", zoom]] : filters);
        const builtIn = this.#builtIn.get(query);
        if (builtIn) return builtIn;
        if (!this.served)
            throw new Error("this file has no view for these filters. heapsake view has them all.");

        const view = this.#recent.get(query) ?? await request(`view?${query}&moments`);
        this.#recent.delete(query);
        this.#recent.set(query, view);
        for (const old of [...this.#recent.keys()].slice(0, -VIEWS_KEPT)) this.#recent.delete(old);
        return view;
    }
}
