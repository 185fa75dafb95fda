/* What every part of the page shares: the run, the state, the view that it selects, and the ways to
 * change them. */
/** @import {Checkpoint} from "heapsake/data/checkpoints.js" */
/** @import {Run, View, Views} from "heapsake/data/documents.js" */
import { setFormat } from "heapsake/base/format.js";
import { Analysis } from "heapsake/calls/analysis.js";
import { Stacks } from "heapsake/calls/stacks.js";
import { FIGURES } from "heapsake/data/figures.js";
import { State } from "heapsake/state/url-state.js";
import { Source, queryOf } from "heapsake/state/view-source.js";

/** @typedef {Checkpoint & {index: number}} Listed A checkpoint, with its place in the whole run. */

/** The thread number of the blocks that a forked child inherits. No filter accepts it. */
const NO_THREAD = "0";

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
        setFormat(run.format);
        this.run = run;
        this.stacks = new Stacks(run);
        /** @type {Listed[]} Those of all processes, in order of time. */
        this.checkpoints = run.processes.flatMap(({ pid, checkpoints }) => checkpoints.map(
            (one) => ({ ...one, label: run.processes.length > 1 ? `${one.label} (${pid})` : one.label })))
            .sort((a, b) => a.time_ns - b.time_ns).map((one, index) => ({ ...one, index }));
        /** Names by "thread TID" and "process PID", since a view knows those only by number. */
        this.labels = new Map([[`thread ${NO_THREAD}`, "(inherited)"]]);
        for (const { pid, name, threads } of run.processes) {
            this.labels.set(`process ${pid}`, `${name} (${pid})`);
            for (const one of threads) if (one.name) this.labels.set(`thread ${one.tid}`, `${one.name} (${one.tid})`);
        }
        this.source = new Source(views);
        /** @type {View} */
        this.view = this.source.whole;
        this.analysis = new Analysis(this.stacks, this.view);
        addEventListener("popstate", () => {
            this.state = new State(location.hash);
            this.load();
        });
    }

    /** Those that the view has. */
    get figures() {
        return FIGURES;
    }

    get figure() {
        return this.figures.find(({ key }) => key === this.state.get("figure")) ?? this.figures[0];
    }

    /** Makes one request at a time. If the state changes meanwhile, only the latest one is loaded next. */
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
     * Updates the URL with no redraw and no history entry, for a change that is already on screen.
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

    /** @type {Analysis | null} */
    #unfiltered = null;

    /**
     * A state whose flame graph has something under a run. It changes the figure only if it must, and then the filters.
     * @param {string[]} names
     * @param {string} first The key of the figure to try first.
     */
    #stateShowing(names, first) {
        const keys = new Set([first, this.figure.key, ...this.figures.map(({ key }) => key)]);
        /** @type {(analysis: Analysis, state: State) => State | undefined} */
        const within = (analysis, state) => {
            const figure = [...keys].find((key) => analysis.carries(key, names));
            return figure === this.figure.key ? state : figure ? state.with({ figure }) : undefined;
        };
        return within(this.analysis, this.state) ?? (!this.view.filter.length ? undefined
            : within(this.#unfiltered ??= new Analysis(this.stacks, this.source.whole), this.state.withoutFilters()));
    }

    /** @param {string[]} names Whether any block was allocated under this run. Not every stack is a block's. */
    canShowRun(names) {
        return Boolean(this.#stateShowing(names, this.figure.key));
    }

    /**
     * @param {string[]} names A run of frames, the outermost first.
     * @param {string} figure The key of the one to show, if the run has any of it.
     */
    showRun(names, figure = this.figure.key) {
        this.go((this.#stateShowing(names, figure) ?? this.state).with({ tab: "flame", focus: names, unfold: null }));
    }
}
