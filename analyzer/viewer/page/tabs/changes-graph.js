/* Draws a difference: its sum in words, a flame graph coloured by growth, and tables of what grew and shrank. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Analysis, Grouping} from "heapsake/calls/analysis.js" */
/** @import {Figure} from "heapsake/data/figures.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Subject} from "heapsake/tabs/flame-graph.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { choice, emptyState, html, note, part } from "heapsake/base/dom.js";
import { count, many, percent } from "heapsake/base/format.js";
import { siteRows } from "heapsake/tabs/code-tables.js";
import { zoomableGraph } from "heapsake/tabs/flame-panel.js";
import { figureColumn, indexesWhere, shareBar, table } from "heapsake/widgets/table.js";

/**
 * @typedef {object} Difference
 * @property {Analysis} analysis From calls/differences.js.
 * @property {Pick<Figure, "noun" | "brief" | "exact">} figure
 * @property {[before: string, after: string]} sides What each is called.
 * @property {boolean} estimated
 * @property {boolean} hasStacks Without them on both sides, only the totals compare.
 * @property {Grouping[]} groupings
 */

/** The key, in the URL, of the run that the graph is zoomed to. */
export const ZOOM = "changes-focus";

/**
 * @param {number} change
 * @param {(size: number) => string} spell
 */
function signed(change, spell) {
    return change ? spell(Math.abs(change)).replace(/\d/, change > 0 ? "+$&" : "−$&") : "no change";
}

/**
 * @param {number} change
 * @param {Pick<Figure, "brief" | "exact">} unit
 */
function changeOf(change, { brief, exact }) {
    return html("data", { value: change, title: signed(change, exact), class: change ? null : "faint" },
        signed(change, brief));
}

/**
 * @param {number} before
 * @param {number} after
 */
function inWords(before, after) {
    if (before === after) return "";
    if (!before || !after) return before ? "gone" : "new";
    if (after >= 10 * before) return `${count(Math.round(after / before))} times as much`;
    return after === 2 * before ? "twice as much"
        : `${percent(Math.abs(after - before), before)} ${after > before ? "more" : "less"}`;
}

/**
 * @param {Page} page
 * @param {Difference} difference
 * @param {string} key The figure that is a box's width.
 * @returns {Subject}
 */
function subjectOf(page, { analysis, figure, sides }, key) {
    const { brief, exact, noun } = figure;
    /** @type {(label: string, ...value: Child[]) => Child} */
    const line = (label, ...value) => html("div", { class: "line" }, html("span", {}, label), html("span", {}, value));
    return {
        stacks: analysis.stacks, analysis, key, besideKeys: ["before", "after", "grown"],
        placesKey: key === "changed" ? "moved" : "larger", names: page.state.all(ZOOM),
        noun: key === "changed" ? "changes" : noun, title: key === "changed" ? "All changes" : `All ${noun}`,
        canShowRun: (run) => analysis.carries(key, run),
        showRun(run) {
            if ((part("panel").querySelector(".flame")?.getBoundingClientRect().top ?? 0) < 0)
                part("tabs").scrollIntoView();
            page.set({ [ZOOM]: run, unfold: null });
        },
        look: ({ value, beside: [before, after] }) => ({
            figure: signed(after - before, brief) + (before && after ? "" : ` (${inWords(before, after)})`),
            trend: (after - before) / value,
        }),
        tip({ beside: [before, after, grown] }) {
            const shrunk = grown - (after - before);
            return [
                line(`Before (${sides[0]})`, exact(before)), line(`After (${sides[1]})`, exact(after)),
                line(after > before ? "Grew" : after < before ? "Shrank" : "In sum",
                    html("strong", {}, signed(after - before, exact)),
                    before !== after && `, ${inWords(before, after)}`),
                grown > 0 && shrunk > 0 && html("div", {},
                    `Under it, some stacks grew by ${brief(grown)} and others shrank by ${brief(shrunk)}.`),
            ];
        },
        sum: ({ beside: [before, after] }) => [changeOf(after - before, figure)],
        column: () => ({
            key: "value", title: "Change", kind: "number", value: ({ value }) => value,
            cell: ({ beside: [before, after] }) => changeOf(after - before, figure),
        }),
    };
}

/** @param {string} key */
function legend(key) {
    /** @type {(kind: string, text: string) => Child} */
    const entry = (kind, text) => html("span", {}, html("span", { class: `sample ${kind}` }), text);
    return html("div", { class: "trends" }, entry("grew", "▲ grew"), entry("shrank", "▼ shrank"),
        entry("level", "no change in sum"),
        note(key === "changed"
            ? "A box is as wide as what grew and what shrank under it together. Its colour fades where they cancel out."
            : "A box is as wide as its stacks, each at the larger of its two sizes. More colour is more change."));
}

/**
 * @param {Page} page
 * @param {Difference} difference
 * @param {Subject} subject
 */
function tables(page, { analysis, figure, sides, groupings }, subject) {
    const { sites, noun, grouping, where } = siteRows(page, subject, analysis, groupings);
    const { before, after, blocks } = sites;
    /** @type {(key: string, title: string, meaning: string, values: number[]) => Column<number>} */
    const side = (key, title, meaning, values) =>
        ({ ...figureColumn({ ...figure, key, title, meaning }, (site) => values[site]), minor: true });
    /** @type {Column<number>[]} */
    const details = [side("before", "Before", sides[0], before), side("after", "After", sides[1], after)];
    if (blocks)
        details.push({ key: "blocks", title: "Blocks", kind: "number", minor: true, value: (site) => blocks[site],
            cell: (site) => changeOf(blocks[site], { brief: count, exact: (n) => many(n, "block") }) });

    return [html("div", { class: "tools under-graph" }, grouping), ...[1, -1].map((sign) => {
        const name = sign > 0 ? "Grew" : "Shrank";
        /** @param {number} site */
        const size = (site) => sign * (after[site] - before[site]);
        const rows = indexesWhere(before.length, (site) => size(site) > 0);
        const whole = rows.reduce((sum, site) => sum + size(site), 0);
        /** @type {Column<number>} */
        const change = { key: "change", title: "Change", kind: "share", value: size, cell: (site) => [
            !(before[site] && after[site]) && html("span", { class: "badge" }, inWords(before[site], after[site])),
            changeOf(sign * size(site), figure), shareBar(size(site), whole)] };
        return html("section", { class: `movers ${name.toLowerCase()}` },
            html("h2", {}, !rows.length ? `No ${noun} ${name.toLowerCase()}` : [name, " ",
                html("span", { class: "faint" }, `by ${figure.brief(whole)}, in ${many(rows.length, noun)}`)]),
            rows.length > 0
                && table(page, { name, rows, sort: "-change", limit: 10, columns: [where, change, ...details] }));
    })];
}

/**
 * @param {Page} page
 * @param {Difference} given
 * @returns {{parts: Child[], scroll?: () => void}}
 */
export function differenceView(page, given) {
    /** @param {number} value */
    const exact = (value) => `${given.estimated ? "about " : ""}${given.figure.exact(value)}`;
    const difference = { ...given, figure: { ...given.figure, exact } };
    const { analysis, figure, sides, estimated } = difference;
    const [before, after, changed, moved] = ["before", "after", "changed", "moved"].map(
        (key) => analysis.weights(key).total[0]);
    /** @param {number} value */
    const total = (value) =>
        [estimated && "about ", html("data", { value, title: figure.exact(value) }, figure.brief(value))];
    const summary = html("p", { class: "outcome" }, "From ", html("strong", {}, sides[0]), " to ",
        html("strong", {}, sides[1]), `, the ${figure.noun} `, before === after ? ["stayed at ", ...total(after)] : [
            "went from ", ...total(before), " to ", ...total(after), ": ",
            html("strong", {}, changeOf(after - before, figure)),
            before > 0 && after > 0 && `, or ${inWords(before, after)}`,
        ], ".");
    if (!difference.hasStacks) return { parts: [summary] };
    if (!moved) return { parts: [summary, emptyState(html("p", {}, "No call site grew or shrank."))] };

    const key = changed && page.state.get("width") !== "all" ? "changed" : "larger";
    const subject = subjectOf(page, difference, key);
    const width = changed > 0 && choice("Show", [["changes", "Only what changed"], ["all", "Everything"]],
        key === "changed" ? "changes" : "all", (chosen) => page.set({ width: chosen }));
    const { parts, scroll } = zoomableGraph(page, subject, { tools: [width], above: [], below: [legend(key)] });
    return { parts: [summary, ...parts, ...tables(page, difference, subject)], scroll };
}
