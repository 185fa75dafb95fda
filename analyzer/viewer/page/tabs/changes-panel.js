/* The tab Changes: chooses two checkpoints or two traces, and says how far they bear comparing. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Analysis} from "heapsake/calls/analysis.js" */
/** @import {Stacks} from "heapsake/calls/stacks.js" */
/** @import {Changes, Series, Traces} from "heapsake/data/changes.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Difference} from "heapsake/tabs/changes-graph.js" */
import { choice, emptyState, fill, html, note } from "heapsake/base/dom.js";
import { basename, count, duration, many } from "heapsake/base/format.js";
import { betweenMoments, betweenTraces, joinStacks } from "heapsake/calls/differences.js";
import { IN_BYTES, figureOf } from "heapsake/data/figures.js";
import { ZOOM, differenceView } from "heapsake/tabs/changes-graph.js";
import { figureChoice } from "heapsake/widgets/elements.js";

/**
 * The difference is a text if there is none to show.
 * @typedef {{tools: Child[], warnings: string[], remarks: Child[], difference: Difference | string}} Comparison
 */

/** @type {Stacks | undefined} Those of both traces. */
let joined;
/** @type {{name: string, analysis: Analysis} | undefined} A zoom draws the same one again. */
let latest;

/**
 * @param {string} name
 * @param {() => Analysis} make
 */
function analysisOf(name, make) {
    if (latest?.name !== name) latest = { name, analysis: make() };
    return latest.analysis;
}

/**
 * The first and the last moment of the program's work, if it has two. An edge stands in for one that it lacks.
 * @param {Series} series
 */
function widestPair({ moments }) {
    const inner = [...moments.keys()].filter((moment) => !moments[moment].is_edge);
    const to = inner.at(-1) || moments.length - 1;
    return [inner[0] < to ? inner[0] : 0, to];
}

/**
 * @param {Page} page
 * @param {Series} series
 * @returns {Comparison}
 */
function ofMoments(page, series) {
    const { moments, process, sampling, left_out } = series;
    const hasStacks = page.run.processes.some(({ key, stacks }) => key === process && stacks);
    const [from, to] = widestPair(series).map((usual, side) => {
        const asked = moments.findIndex(({ label }) => label === page.state.get(side ? "to" : "from"));
        return asked < 0 ? usual : asked;
    });
    /** @type {[string, string][]} */
    const options = moments.map(({ label, time_ns }) => [label, `${label}, at ${duration(time_ns)}`]);
    return {
        tools: [choice("From", options, moments[from].label, (label) => page.set({ from: label })),
            choice("To", options, moments[to].label, (label) => page.set({ to: label }))],
        warnings: [
            sampling && `${sampling}. A small change may be chance: heapsake diff gives the margin of each.`,
            from > to && "From is later than To, so what was freed shows as growth.",
            !hasStacks && "The trace has no stacks, so only the totals compare. Record without --no-stacks.",
        ].flatMap((text) => text || []),
        remarks: [`Neither the ${page.scope ? "other " : ""}filters nor the chosen figure apply here.`,
            left_out > 0 && (sampling ? ` A long run keeps only some marks: ${count(left_out)} are left out.`
                : ` The list lacks ${many(left_out, "earlier checkpoint")}, whose events the trace has dropped. `
                    + "Holders and heapsake diff may still have them.")],
        difference: from === to ? `Choose two different ${sampling ? "marks" : "checkpoints"}.` : {
            analysis: analysisOf(`${process} ${from} ${to}`, () => betweenMoments(page.stacks, series, from, to)),
            figure: { ...IN_BYTES, noun: "live bytes" }, sides: [moments[from].label, moments[to].label],
            estimated: Boolean(sampling), hasStacks, groupings: ["own", "stack", "line", "function"],
        },
    };
}

/**
 * What each trace is called: its file's name, unless the two have the same.
 * @param {Traces} traces
 * @returns {[string, string]}
 */
function namesOf({ sides: [{ path: base }, { path: own }] }) {
    return basename(base) && basename(own) && basename(base) !== basename(own)
        ? [basename(base), basename(own)] : [base, own];
}

/**
 * @param {Page} page
 * @param {Traces} traces
 * @returns {Comparison}
 */
function ofTraces(page, traces) {
    const { sides, doubts, weaknesses } = traces;
    const figure = figureOf(page.figure.key);
    const estimated = sides.some(({ sampled }) => sampled);
    const programs = [...new Set(sides.map(({ process }) => process))].join(" and ");
    return {
        tools: [figureChoice(page)],
        warnings: [
            ...[...doubts, ...weaknesses].map((reason) => `The comparison may mislead: ${reason}.`),
            ...sides.filter(({ stacks }) => !stacks).map(
                ({ path }) => `${path} has no stacks, so only the totals compare. Record without --no-stacks.`),
        ],
        remarks: ["Filters do not apply here. Stacks are matched by their functions' names alone, so a row may "
            + "stand for several lines.",
            sides.some(({ processes }) => processes > 1) && ` Only each trace's main process counts: ${programs}.`],
        difference: estimated && figure.key === "temporary"
            ? "Short-lived blocks are not available in a sampled trace. Choose another figure." : {
                analysis: analysisOf(figure.key,
                    () => betweenTraces(joined ??= joinStacks(page.run, traces), page.run, traces, figure.key)),
                figure, sides: namesOf(traces), estimated, hasStacks: sides.every(({ stacks }) => stacks),
                // Matching merges the lines of a function, so there is no grouping by line.
                groupings: ["own", "stack", "function"],
            },
    };
}

/** @param {Page} page */
function nothingToCompare({ run, scope }) {
    /** @param {string} text */
    const code = (text) => html("code", {}, text);
    const moment = run.processes.some(({ sampling }) => sampling) ? "mark" : "checkpoint";
    return emptyState(
        html("p", {}, `There is nothing to compare: ${scope ? `${scope} lacks` : "no process has"} two ${moment}s`,
            run.dropped_notes.length > 0 && " among the events that the trace has kept",
            ", and no other trace was given."),
        html("p", {}, `To see what grew during a run, take ${moment}s: call `, code('heapsake_checkpoint("NAME")'),
            " in the program, run ", code("heapsake ctl TRACE checkpoint NAME"), " meanwhile, or record with ",
            code("--checkpoint-every TIME"), "."),
        html("p", {}, "To see what a change to the program cost, record it before and after, and run ",
            code("heapsake view NEW --base OLD"), "."));
}

/**
 * @param {Page} page
 * @param {HTMLElement} host
 * @param {Changes} changes
 */
export function drawChanges(page, host, { series: all, traces, empty_trace }) {
    /** @param {string} text */
    const warning = (text) => html("p", { class: "notice warning" }, text);
    const unusable = empty_trace && warning(`The two traces cannot be compared: ${empty_trace} has no process.`);
    const series = all.filter(({ process }) => page.processes.some(({ key }) => key === process));
    const chosen = series.find(({ process }) => process === page.state.get("compare"))
        ?? (traces ? undefined : series.find(({ is_main }) => is_main) ?? series[0]);
    const comparison = chosen ? ofMoments(page, chosen) : traces && ofTraces(page, traces);
    if (!comparison) {
        fill(host, [unusable || nothingToCompare(page)]);
        return;
    }

    /** @type {[string, string][]} */
    const offered = series.map(({ process, sampling }) =>
        [process, `${sampling ? "Marks" : "Checkpoints"} of ${page.label("process", process)}`]);
    if (traces) offered.unshift(["traces", "The two traces"]);
    const { tools, warnings, remarks, difference } = comparison;
    const { parts, scroll } = typeof difference === "string"
        ? { parts: [emptyState(html("p", {}, difference))], scroll: undefined } : differenceView(page, difference);
    fill(host, [
        html("div", { class: "tools sides" },
            (offered.length > 1 || (chosen && page.run.processes.length > 1)) && choice("Compare", offered,
                chosen?.process ?? "traces", (compare) => page.set({ compare, from: null, to: null, [ZOOM]: null })),
            tools, note(remarks)),
        unusable, ...warnings.map(warning), ...parts,
    ]);
    scroll?.();
}
