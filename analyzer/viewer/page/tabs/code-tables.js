/* The tables about code: functions, call sites, hot paths and short-lived allocations. */
/** @import {Sites} from "heapsake/data/documents.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { button, choice, emptyState, html, note } from "heapsake/base/dom.js";
import { basename, count, percent } from "heapsake/base/format.js";
import { IN_BYTES, figureOf } from "heapsake/data/figures.js";
import { figureChoice, nothingToShow } from "heapsake/widgets/elements.js";
import { disclosure, frameLine, functionFilters, functionLink, stackView } from "heapsake/widgets/stacks.js";
import { figureColumn, indexesWhere, table } from "heapsake/widgets/table.js";

const SHARES = ["1", "2", "5", "10", "25"];

/** @param {Page} page */
export function functionsPanel(page) {
    const { figure, stacks: { names, homes } } = page;
    const whole = page.view.totals[figure.key];
    if (!whole) return [nothingToShow(page)];
    const { self, total } = page.analysis.functions(figure.key);
    /** @param {number} fn */
    const moduleOf = (fn) => basename(homes[fn]?.module ?? "");
    /** @type {Column<number>[]} */
    const columns = [
        { key: "name", title: "Function", kind: "name", value: (fn) => page.stacks.shortName(names[fn]),
          cell: (fn) => functionLink(page, names[fn]) },
        { key: "module", title: "Module", kind: "text", value: moduleOf, cell: moduleOf },
        figureColumn({ ...figure, key: "self", title: "Self" }, (fn) => self[fn], whole),
        figureColumn({ ...figure, key: "total", title: "Total" }, (fn) => total[fn], whole),
    ];
    if (page.source.served)
        columns.push({ key: "filter", title: "Filter", kind: "actions", cell: (fn) => functionFilters(page, fn) });
    return [
        html("div", { class: "tools" }, figureChoice(page),
            note("Self is what a function allocates itself. Total adds its callees, and counts recursion once.")),
        table(page, { name: "Functions", columns, sort: "-self", rows: indexesWhere(names.length, (fn) => total[fn]) }),
    ];
}

/**
 * The rows of the two tables of sites: whole stacks, or merged by line.
 * @param {Page} page
 * @returns {{sites: Sites, grouping: HTMLElement, where: Column<number>}}
 */
function siteRows(page) {
    const { analysis, stacks } = page;
    const byLine = page.state.get("by") === "line";
    const sites = byLine ? analysis.lines : analysis.sites;
    /** @param {number} site */
    const cell = (site) => {
        const [stack, user_frame] = [sites.stack[site], sites.user_frame[site]];
        const line = byLine && stacks.frameAt(stack, user_frame, analysis.hidden);
        return line ? frameLine(page, line) : stackView(page, { stack, user_frame }, analysis.hidden);
    };
    return {
        sites,
        grouping: choice("Group by", [["stack", "Whole stack"], ["line", "Allocating line"]],
            byLine ? "line" : "stack", (by) => page.set({ by })),
        where: { key: "site", title: "Allocated by", kind: "name", cell },
    };
}

/** @param {Page} page */
export function sitesPanel(page) {
    const { sites, grouping, where } = siteRows(page);
    if (!sites.stack.length) return [nothingToShow(page)];
    return [
        html("div", { class: "tools" }, figureChoice(page), grouping),
        table(page, {
            name: "Call sites", rows: [...sites.stack.keys()], sort: `-${page.figure.key}`,
            columns: [where, ...page.figures.map((figure) =>
                figureColumn(figure, (/** @type {number} */ site) => sites[figure.key][site],
                    figure === page.figure ? page.view.totals[figure.key] : undefined))],
        }),
    ];
}

/** @param {Page} page */
export function shortLivedPanel(page) {
    const { totals } = page.view;
    if (!totals.temporary)
        return [emptyState(html("p", {}, "No selected block was freed before its thread allocated another."))];
    const { sites, grouping, where } = siteRows(page);
    return [
        html("div", { class: "tools" }, grouping, note(`${percent(totals.temporary, totals.allocations)} of the `
            + "selected blocks were freed before their thread allocated another.")),
        table(page, {
            name: "Short-lived", rows: indexesWhere(sites.stack.length, (site) => sites.temporary[site]),
            sort: "-temporary",
            columns: [
                where,
                figureColumn(figureOf("temporary"), (site) => sites.temporary[site], totals.temporary),
                figureColumn(figureOf("allocations"), (site) => sites.allocations[site]),
                { key: "ratio", title: "Of its blocks", kind: "number",
                  value: (site) => sites.temporary[site] / sites.allocations[site],
                  cell: (site) => percent(sites.temporary[site], sites.allocations[site]) },
                figureColumn({ key: "mean", title: "Mean size", ...IN_BYTES },
                    (site) => Math.round(sites.allocated_bytes[site] / sites.allocations[site])),
            ],
        }),
    ];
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
                { key: "frames", title: "Frames", kind: "number", value: ({ names }) => names.length,
                  cell: ({ names }) => count(names.length) },
                figureColumn({ ...figure, key: "value" }, ({ value }) => value, whole),
                { key: "show", title: "Show in", kind: "actions",
                  cell: ({ names }) => button("Flame graph", () => page.showRun(names), { class: "link" }) },
            ],
        }),
    ];
}
