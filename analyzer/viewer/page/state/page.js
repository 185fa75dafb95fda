/* What every part of the page shares: the run, the state, the view that it selects, and the ways to
 * change them. */
/** @import {Checkpoint} from "heapsake/data/checkpoints.js" */
/** @import {Process, Run, View, Views} from "heapsake/data/documents.js" */
import { setFormat } from "heapsake/base/format.js";
import { Analysis } from "heapsake/calls/analysis.js";
import { Stacks } from "heapsake/calls/stacks.js";
import { FIGURES, figuresFor } from "heapsake/data/figures.js";
import { State } from "heapsake/state/url-state.js";
import { Source, queryOf } from "heapsake/state/view-source.js";

/**
 * @typedef {Checkpoint & {index: number, process: string}} Listed A checkpoint, with its place in the whole run
 *     and its process's key.
 */

/** The thread number of the blocks that a forked child inherits. No filter accepts it. */
const NO_THREAD = "0";

/**
 * Whether the process has the phase, owner or thread that a filter names. Other filters fit any.
 * @param {Process} process
 * @param {string} key
 * @param {string} value
 */
export function fits({ phases, owners, threads }, key, value) {
    if (key === "in-phase") return value === "(none)" || phases.some(({ path }) => path === value);
    if (key === "thread") return threads.some(({ tid, name }) => `${tid}` === value || name === value);
    return key !== "owner" || Object.hasOwn(owners, value);
}

export class Page {
    state = new State(location.hash);
    /** @type {string | null} Why the state has no view. */
    error = null;
    /** @type {(busy: boolean) => void} */
    onChange = () => {};
    /** @type {Process[]} Those that the view is of. */
    processes = [];
    /** Those that the view has. */
    figures = FIGURES;
    /** @type {Map<string, string>} By "thread TID" and "process KEY", since a view knows those only so. */
    #labels = new Map();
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
        this.checkpoints = run.processes.flatMap(({ key, checkpoints }) => checkpoints.map((one) =>
            ({ ...one, process: key, label: run.processes.length > 1 ? `${one.label} (${key})` : one.label })))
            .sort((a, b) => a.time_ns - b.time_ns).map((one, index) => ({ ...one, index }));
        this.source = new Source(views);
        /** @type {View} */
        this.view = this.source.whole;
        this.analysis = new Analysis(this.stacks, this.view);
        this.#describeView();
        addEventListener("popstate", () => this.followUrl());
    }

    /** A URL with no choice in it opens on the findings, or on the checkpoint that the command named. */
    followUrl() {
        this.state = new State(location.hash);
        if (!location.hash)
            this.remember({ tab: this.checkpoints.some(({ asked }) => asked) ? "holders" : "findings" });
        this.load();
    }

    #describeView() {
        const { chosen_processes, when_live, filter } = this.view;
        const chosen = chosen_processes && new Set(chosen_processes);
        this.processes = this.run.processes.filter(({ key }) => chosen?.has(key) ?? true);
        this.#labels = new Map([[`thread ${NO_THREAD}`, "(inherited)"]]);
        for (const { key, name, execs } of this.run.processes)
            this.#labels.set(`process ${key}`, `${name} (${key})${execs ? ", before its exec" : ""}`);
        for (const { tid, name } of this.processes.flatMap(({ threads }) => threads))
            if (name) this.#labels.set(`thread ${tid}`, `${name} (${tid})`);
        /** @type {string | null} The label of what the process filter chose. */
        this.scope = chosen ? this.label("process", new Map(filter).get("process") ?? "") : null;
        this.figures = figuresFor({ whenLive: Boolean(when_live), process: this.scope, sampled: this.sampled,
            cutShort: this.processes.some(({ cut_short }) => cut_short), capped: Boolean(this.run.capped) });
    }

    /** Whether the view's figures are estimates. */
    get sampled() {
        return this.processes.some(({ sampling }) => sampling);
    }

    /**
     * A filter's value as the reader knows it: a thread or a process has its name.
     * @param {string} key
     * @param {string} value
     */
    label(key, value) {
        return this.#labels.get(`${key} ${value}`) ?? value;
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
        this.#describeView();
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

    /** @param {Record<string, string | string[] | null>} changes A figure among them ranks the tables anew. */
    set(changes) {
        this.go(("figure" in changes ? this.state.withoutSorting() : this.state).with(changes));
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
        this.refilter((this.source.served ? this.state : this.state.withoutFilters()).withFilter(key, value));
    }

    /**
     * Moves to a state with other filters. A new process drops those that name what it lacks, and a new time to
     * be live at ranks the tables by what was.
     * @param {State} state
     */
    refilter(state) {
        /** @param {string} key */
        const newValue = (key) => state.get(key) !== this.state.get(key) && state.get(key);
        const process = this.run.processes.find(({ key }) => key === newValue("process"));
        let next = state;
        for (const [key, value] of state.filters)
            if (process && !fits(process, key, value)) next = next.withoutFilter(key, value);
        const live = newValue("live");
        if (live) next = next.withoutSorting().with({ figure: /^end$/i.test(live) ? "unfreed_bytes" : null });
        this.go(next);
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
