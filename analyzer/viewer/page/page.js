/* What every part of the page shares: the run, the state, the view that it selects, and the ways to
 * change them. */
/** @import {Run, View, Views} from "heapsake/data.js" */
import { Analysis } from "heapsake/analysis.js";
import { listCheckpoints } from "heapsake/checkpoints.js";
import { figureOf } from "heapsake/format.js";
import { NO_THREAD } from "heapsake/labels.js";
import { Source, queryOf } from "heapsake/source.js";
import { Stacks } from "heapsake/stacks.js";
import { State } from "heapsake/state.js";

export class Page {
    state = new State(location.hash);
    /** @type {string | null} Why the state has no view. */
    error = null;
    /** @type {(busy: boolean) => void} */
    onChange = () => {};
    #loading = false;
    #analyzed = "";

    /**
     * @param {Run} run
     * @param {Views} views
     */
    constructor(run, views) {
        this.run = run;
        this.stacks = new Stacks(run);
        this.checkpoints = listCheckpoints(run);
        this.source = new Source(views);
        /** @type {View} */
        this.view = this.source.whole;
        this.analysis = new Analysis(this.stacks, this.view);
        addEventListener("popstate", () => {
            this.state = new State(location.hash);
            this.load();
        });
    }

    get figure() {
        return figureOf(this.state.get("figure"));
    }

    /** One request at a time; a state that is left while it waits is never asked for. */
    async load() {
        if (this.#loading) return;
        this.#loading = true;
        this.onChange(true);
        for (let state = null; state !== this.state;) {
            state = this.state;
            try {
                this.view = await this.source.view(state.filters, state.get("window"));
                this.error = null;
            } catch (error) {
                this.error = error instanceof Error ? error.message : String(error);
            }
        }
        this.#loading = false;
        // Zooming gives a new view with the same sites.
        const query = queryOf(this.view.filter);
        if (query !== this.#analyzed) this.analysis = new Analysis(this.stacks, this.view);
        this.#analyzed = query;
        this.onChange(false);
    }

    /**
     * Moves to a state, as a step that the back button undoes.
     * @param {State} state
     */
    go(state) {
        if (`${state}` !== `${this.state}`) history.pushState(null, "", `#${state}`);
        this.state = state;
        this.load();
    }

    /** @param {Record<string, string | string[] | null>} changes */
    set(changes) {
        this.go(this.state.with(changes));
    }

    /**
     * Notes in the URL what a part of the page has already shown by itself.
     * @param {Record<string, string | null>} changes
     */
    remember(changes) {
        this.state = this.state.with(changes);
        history.replaceState(null, "", `#${this.state}`);
    }

    /**
     * @param {string} key
     * @param {string} value
     */
    canFilter(key, value) {
        return !(key === "thread" && value === NO_THREAD) && this.source.offers([[key, value]]);
    }

    /**
     * Adds a filter. In a file, whose views have one filter each, it replaces the others.
     * @param {string} key
     * @param {string} value
     */
    filter(key, value) {
        this.go((this.source.served ? this.state : this.state.withoutFilters()).withFilter(key, value));
    }

    /** @param {string[]} names A run of frames, the outermost first. */
    showRun(names) {
        this.set({ tab: null, focus: names, unfold: null });
    }
}
