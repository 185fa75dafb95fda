/* The tables about code: functions, call sites, hot paths and short-lived allocations. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Analysis, Grouping} from "heapsake/calls/analysis.js" */
/** @import {SiteColumns} from "heapsake/data/code.js" */
/** @import {Figure} from "heapsake/data/figures.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Wanted} from "heapsake/widgets/search.js" */
/** @import {Target} from "heapsake/widgets/stacks.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { button, choice, emptyState, fill, html, note } from "heapsake/base/dom.js";
import { basename, count, many, percent } from "heapsake/base/format.js";
import { weighAny } from "heapsake/calls/call-tree.js";
import { nameOf } from "heapsake/calls/stacks.js";
import { IN_BYTES, figureOf } from "heapsake/data/figures.js";
import { figureChoice, nothingToShow } from "heapsake/widgets/elements.js";
import { matchingFunctions, searchBox } from "heapsake/widgets/search.js";
import { describePlaces, disclosure, frameLine, functionFilters, functionLink, stackView }
    from "heapsake/widgets/stacks.js";
import { figureColumn, indexesWhere, quantity, table } from "heapsake/widgets/table.js";

const SHARES = ["1", "2", "5", "10", "25"];
const LINES_NAMED = 3;

/**
 * Tools with a search, and below them a table of the rows that it finds.
 * @param {Page} page
 * @param {object} options
 * @param {Child[]} options.tools
 * @param {Figure} options.figure
 * @param {string} options.noun What a row is.
 * @param {number[]} options.rows
 * @param {(wanted: Wanted) => {rows: number[], sum: number}} options.find The sum is of the figure.
 * @param {(rows: number[]) => HTMLElement} options.draw
 */
function searchable(page, { tools, figure, noun, rows, find, draw }) {
    const status = html("div", { class: "matches", role: "status" });
    const host = html("div");
    const input = searchBox(page, (wanted) => {
        const found = wanted && find(wanted);
        fill(status, [found && html("span", {}, `The search finds ${count(found.rows.length)} of `,
            `${many(rows.length, noun)}, with `, quantity(found.sum, figure),
            ` (${percent(found.sum, page.view.totals[figure.key])} of the ${figure.noun}).`)]);
        fill(host, [found?.rows.length !== 0 && draw(found?.rows ?? rows)]);
    });
    return [html("div", { class: "tools" }, tools, input), status, host];
}

/** @param {Page} page */
export function functionsPanel(page) {
    const { analysis, figure, stacks } = page;
    const { names } = stacks;
    const whole = page.view.totals[figure.key];
    if (!whole) return [nothingToShow(page)];
    const { self, total } = analysis.functions(figure.key);
    /** @param {number} fn */
    const framesOf = (fn) => analysis.places(figure.key).get(fn) ?? [];
    /** @param {number} fn */
    const moduleOf = (fn) => basename(framesOf(fn)[0]?.module ?? "");
    /** @param {number} fn */
    const linesOf = (fn) => framesOf(fn).some(({ file }) => file) && html("span",
        { class: "faint place", title: framesOf(fn)[0].file }, describePlaces(framesOf(fn), LINES_NAMED));
    /** @type {Column<number>[]} */
    const columns = [
        { key: "name", title: "Function", kind: "name", value: (fn) => stacks.shortName(names[fn]),
          cell: (fn) => html("span", { class: "frame" }, functionLink(page, names[fn]), linesOf(fn)) },
        { key: "module", title: "Module", kind: "text", minor: true, value: moduleOf, cell: moduleOf },
        figureColumn({ ...figure, key: "self", title: "Self" }, (fn) => self[fn], whole),
        figureColumn({ ...figure, key: "total", title: "Total" }, (fn) => total[fn], whole),
    ];
    if (page.source.served)
        columns.push(
            { key: "filter", title: "Filter", kind: "actions", minor: true, cell: (fn) => functionFilters(page, fn) });
    const rows = indexesWhere(names.length, (fn) => total[fn]);
    return searchable(page, {
        figure, rows, noun: "function",
        tools: [figureChoice(page),
            note("Self is what a function allocates itself. Total adds its callees, and counts recursion once.")],
        find(wanted) {
            const matches = matchingFunctions(stacks, wanted);
            const sum = weighAny(analysis.tree, analysis.weights(figure.key), matches);
            return { rows: rows.filter((fn) => matches[fn]), sum };
        },
        draw: (found) => table(page, { name: "Functions", columns, sort: "-self", rows: found }),
    });
}

/** @type {Record<Grouping, {title: string, noun: string}>} */
const GROUPINGS = {
    stack: { title: "Whole stack", noun: "call site" },
    own: { title: "Your own frames", noun: "stack" },
    line: { title: "Allocating line", noun: "line" },
    function: { title: "Allocating function", noun: "function" },
};

/**
 * The rows of a table of sites, as the user has chosen to group them.
 * @param {Page} page
 * @param {Target} target
 * @param {Analysis} analysis
 * @param {Grouping[]} offered The first is the default.
 */
export function siteRows(page, target, analysis, offered) {
    const { stacks, hidden } = analysis;
    const by = offered.find((one) => one === page.state.get("by")) ?? offered[0];
    const sites = analysis.grouped(by);
    /** @param {number} site */
    const userOf = (site) => stacks.frameAt(sites.stack[site], sites.user_frame[site], hidden);
    /** @param {number} site */
    const cell = (site) => {
        const stack = { stack: sites.stack[site], user_frame: sites.user_frame[site] };
        const user = (by === "line" || by === "function") && userOf(site);
        if (!user) return stackView(target, stack, hidden, by === "own");
        return by === "line" ? frameLine(target, user) : functionLink(target, nameOf(user));
    };
    return {
        sites, noun: GROUPINGS[by].noun,
        grouping: choice("Group by", offered.map((one) => [one, GROUPINGS[one].title]), by,
            (one) => page.set({ by: one })),
        /** @type {Column<number>} */
        where: { key: "site", title: "Allocated by", kind: "name", cell },
        /**
         * A row matches by the frames that it shows, or that it opens into.
         * @type {(wanted: Wanted) => (site: number) => boolean}
         */
        matcher(wanted) {
            if (by === "stack" || by === "own") {
                /** @type {((stack: number) => boolean)[]} By the lowest role that is shown. */
                const tests = [];
                return (site) => {
                    const role = by === "own" ? userOf(site)?.role ?? 0 : 0;
                    return (tests[role] ??= stacks.having(wanted, analysis.hiddenBelow(role)))(sites.stack[site]);
                };
            }
            const functions = by === "function" && matchingFunctions(stacks, wanted);
            return (site) => {
                const user = userOf(site);
                return Boolean(user && (functions ? functions[stacks.numbers.get(nameOf(user)) ?? 0] : wanted(user)));
            };
        },
    };
}

/**
 * @param {Page} page
 * @param {object} options
 * @param {string} options.name
 * @param {Figure} options.figure What ranks the rows, and what their links show if they can.
 * @param {(grouping: HTMLElement) => Child[]} options.tools
 * @param {(sites: SiteColumns, site: number) => unknown} options.listed
 * @param {(sites: SiteColumns) => Column<number>[]} options.columns
 */
function siteTable(page, { name, figure, tools, listed, columns }) {
    /** @type {Target} */
    const target = {
        stacks: page.stacks, canShowRun: (run) => page.canShowRun(run), showRun: (run) => page.showRun(run, figure.key),
    };
    // As in the text, what one line of Python allocates is one row, whatever it calls.
    const { sites, noun, grouping, where, matcher } = siteRows(page, target, page.analysis,
        page.run.stacks.folds.length ? ["own", "stack", "line", "function"] : ["stack", "own", "line", "function"]);
    const rows = indexesWhere(sites.stack.length, (site) => listed(sites, site));
    return searchable(page, {
        figure, noun, rows, tools: tools(grouping),
        find(wanted) {
            const found = rows.filter(matcher(wanted));
            return { rows: found, sum: found.reduce((sum, site) => sum + sites[figure.key][site], 0) };
        },
        draw: (found) =>
            table(page, { name, rows: found, sort: `-${figure.key}`, columns: [where, ...columns(sites)] }),
    });
}

/** @param {Page} page */
export function sitesPanel(page) {
    if (!page.analysis.sites.stack.length) return [nothingToShow(page)];
    const { key: chosen } = page.figure;
    return siteTable(page, {
        name: "Call sites", figure: page.figure, tools: (grouping) => [figureChoice(page), grouping],
        listed: () => true,
        columns: (sites) => page.figures.map((figure) => ({
            ...figureColumn(figure, (/** @type {number} */ site) => sites[figure.key][site],
                figure.key === chosen ? page.view.totals[chosen] : undefined),
            minor: figure.key !== chosen,
        })),
    });
}

/** @param {Page} page */
export function shortLivedPanel(page) {
    const { totals } = page.view;
    const figure = page.figures.find(({ key }) => key === "temporary");
    if (!figure)
        return [emptyState(html("p", {}, "Short-lived blocks are not available in a sampled trace."),
            note("A block is short-lived if it is freed before its thread allocates another. A sample leaves out "
                + "most allocations, so it cannot tell. Record without --sample to count them."))];
    if (!totals.temporary)
        return [emptyState(html("p", {}, "No selected block was freed before its thread allocated another."))];
    return siteTable(page, {
        name: "Short-lived", figure, listed: (sites, site) => sites.temporary[site],
        tools: (grouping) => [grouping, note(`${percent(totals.temporary, totals.allocations)} of the `
            + "selected blocks were freed before their thread allocated another.")],
        columns: ({ temporary, allocations, allocated_bytes }) => [
            figureColumn(figure, (site) => temporary[site], totals.temporary),
            { ...figureColumn(figureOf("allocations"), (/** @type {number} */ site) => allocations[site]),
              minor: true },
            { key: "ratio", title: "Of its blocks", kind: "number", minor: true,
              value: (site) => temporary[site] / allocations[site],
              cell: (site) => percent(temporary[site], allocations[site]) },
            figureColumn({ key: "mean", title: "Mean size", ...IN_BYTES },
                (site) => Math.round(allocated_bytes[site] / allocations[site])),
        ],
    });
}

/**
 * @param {Page} page
 * @param {string[]} names The outermost first.
 */
function pathView(page, names) {
    const outwards = [...names].reverse();
    return disclosure(page, outwards, "",
        () => [html("ol", {}, outwards.map((name) => html("li", {}, functionLink(page, name))))]);
}

/** @param {Page} page */
export function pathsPanel(page) {
    const { figure } = page;
    const whole = page.view.totals[figure.key];
    if (!whole) return [nothingToShow(page)];
    const share = SHARES.find((one) => one === page.state.get("share")) ?? "5";
    const rows = page.analysis.hotPaths(figure.key, Number(share)).map(
        ({ value, functions }) => ({ value, names: functions.map((fn) => page.stacks.names[fn]) }));
    return [
        html("div", { class: "tools" }, figureChoice(page),
            choice("At least", SHARES.map((one) => [one, `${one}%`]), share, (one) => page.set({ share: one })),
            note("The longest runs of frames that carry this share. They can overlap.")),
        !rows.length ? emptyState(html("p", {}, `No function carries ${share}% of the ${figure.noun}.`)) : table(page, {
            name: "Hot paths", rows, sort: "-value",
            columns: [
                { key: "path", title: "Path", kind: "name", value: ({ names }) => names[names.length - 1],
                  cell: ({ names }) => pathView(page, names) },
                { key: "frames", title: "Frames", kind: "number", minor: true, value: ({ names }) => names.length,
                  cell: ({ names }) => count(names.length) },
                figureColumn({ ...figure, key: "value" }, ({ value }) => value, whole),
                { key: "show", title: "Show in", kind: "actions",
                  cell: ({ names }) => button("Flame graph", () => page.showRun(names), { class: "link" }) },
            ],
        }),
    ];
}
