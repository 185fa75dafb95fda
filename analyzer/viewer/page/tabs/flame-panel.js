/* A flame graph with its tools, its search and its lists of callers and callees; and the tab that
 * shows the chosen figure in one. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Wing} from "heapsake/calls/butterfly.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Subject} from "heapsake/tabs/flame-graph.js" */
import { button, emptyState, fill, html, note } from "heapsake/base/dom.js";
import { count, many, percent } from "heapsake/base/format.js";
import { butterfly } from "heapsake/calls/butterfly.js";
import { weighAny } from "heapsake/calls/call-tree.js";
import { Boxes, FlameGraph, ROW_PIXELS } from "heapsake/tabs/flame-graph.js";
import { figureChoice, nothingToShow } from "heapsake/widgets/elements.js";
import { matchingFunctions, searchBox } from "heapsake/widgets/search.js";
import { functionFilters, functionLink } from "heapsake/widgets/stacks.js";
import { figureColumn, firstRows, indexesWhere, quantity, table } from "heapsake/widgets/table.js";

/** Rows of callers, and of callees. A row has at most 200 boxes, so this limits the size of the DOM. */
const ROWS_MAX = 128;
const MATCHES_LISTED = 5;

/**
 * @param {Page} page
 * @param {Subject} subject
 * @param {FlameGraph} graph
 */
function search(page, subject, graph) {
    const { analysis, key, stacks } = subject;
    const results = html("div", { class: "matches", role: "status" });
    /** @type {number[]} */
    let best = [];
    const input = searchBox(page, (wanted) => {
        const matches = wanted && matchingFunctions(stacks, wanted);
        graph.highlight(matches);
        best = [];
        fill(results, []);
        if (!matches) return;
        const { total } = analysis.functions(key);
        const found = indexesWhere(matches.length, (fn) => matches[fn] && total[fn]);
        const [value, ...beside] = [key, ...subject.besideKeys].map(
            (one) => weighAny(analysis.tree, analysis.weights(one), matches));
        best = firstRows(found, MATCHES_LISTED, (fn) => total[fn], true);
        fill(results, !found.length ? [`No function with ${subject.noun} matches.`] : [
            html("span", {}, subject.sum({ value, beside }), ` under ${many(found.length, "function")}:`),
            ...best.map((fn) => functionLink(subject, stacks.names[fn])),
        ]);
    });
    input.addEventListener("keydown", (event) => {
        if (event.key === "Enter" && best.length) subject.showRun([stacks.names[best[0]]]);
    });
    return { input, results };
}

/**
 * @param {Subject} subject
 * @param {HTMLElement} graph Takes the buttons' keys.
 */
function zoomTools({ names, showRun }, graph) {
    const tools = [
        { key: "Escape", label: "Whole graph", run: [], least: 1 },
        { key: "[", label: "Drop outer frame", run: names.slice(1), least: 2 },
        { key: "]", label: "Drop inner frame", run: names.slice(0, -1), least: 2 },
    ];
    graph.addEventListener("keydown", (event) => {
        const tool = tools.find(({ key, least }) => key === event.key && names.length >= least);
        // Command-[ is the back button. Other modifiers may be needed to type a bracket.
        if (tool && !event.metaKey) showRun(tool.run);
    });
    return tools.map(({ key, label, run, least }) => button(label, () => showRun(run),
        { disabled: names.length < least, "data-key": label, title: `Key: ${key}`, "aria-keyshortcuts": key }));
}

/**
 * For a zoom to a name that several functions share: a link to each of them.
 * @param {Subject} subject
 */
function namesakes(subject) {
    const { stacks, analysis, key, names } = subject;
    const { total } = analysis.functions(key);
    return [...new Set(names)].map((name) => {
        const all = stacks.namesakes.get(stacks.numbers.get(name) ?? -1)?.filter((fn) => total[fn]) ?? [];
        return all.length > 1 && html("div", { class: "matches" },
            html("span", {}, `The graph merges ${count(all.length)} functions of one name. The largest:`),
            firstRows(all, MATCHES_LISTED, (fn) => total[fn], true)
                .map((fn) => functionLink(subject, stacks.names[fn])));
    });
}

/**
 * @param {Page} page
 * @param {Subject} subject
 * @param {{name: string, wing: Wing, whole: number, extended: (name: string) => string[]}} list
 */
function neighbours(page, subject, { name, wing: { nearest }, whole, extended }) {
    const { names } = subject.stacks;
    const target = { ...subject, canShowRun: () => true };
    return html("section", { tabindex: -1 }, html("h2", {}, name), !nearest.length ? note("None.") : table(page, {
        name, rows: nearest, sort: "-value", limit: 10,
        columns: [
            { key: "name", title: "Function", kind: "name", value: ({ fn }) => names[fn],
              cell: ({ fn }) => functionLink(target, names[fn], extended(names[fn])) },
            subject.column(whole),
        ],
    }));
}

/**
 * @param {Page} page
 * @param {Subject} subject
 * @param {{tools: Child[], above: Child[], below: Child[]}} extras Its first tools, and what lies next to the graph.
 * @returns {{parts: Child[], scroll: () => void}} Call `scroll` once the parts are on the page.
 */
export function zoomableGraph(page, subject, extras) {
    const { analysis, names } = subject;
    const { tree, run } = analysis.resolve(names);
    const { callers, callees, ...whole } = butterfly(tree, analysis.weights(subject.key), run, ROWS_MAX,
        subject.besideKeys.map((key) => analysis.weights(key)));
    if (!whole.value) {
        const parts = [emptyState(
            html("p", {}, `No ${subject.noun} are under `, html("span", { class: "code" }, names.at(-1)),
                names.length > 1 && ` by way of this run of ${names.length} frames`, "."),
            extras.tools, button("Whole graph", () => subject.showRun([])))];
        return { parts, scroll() {} };
    }

    const callerList = neighbours(page, subject,
        { name: "Callers", wing: callers, whole: whole.value, extended: (name) => [name, ...names] });
    const calleeList = neighbours(page, subject, { name: names.length ? "Callees" : "Outermost functions",
        wing: callees, whole: whole.value, extended: (name) => [...names, name] });
    const boxes = new Boxes(page, subject, whole);
    const above = boxes.wing(callees, "callee", () => calleeList.focus()).reverse();
    const middle = boxes.run().reverse();
    const below = boxes.wing(callers, "caller", () => callerList.focus());
    const graph = new FlameGraph([...above, ...middle, ...below], middle[0][0]);
    const { input, results } = search(page, subject, graph);
    const parts = [
        html("div", { class: "tools" }, extras.tools, zoomTools(subject, graph.element), input),
        ...extras.above, ...namesakes(subject), results, graph.element, ...extras.below,
        html("div", { class: "columns" }, names.length > 0 && callerList,
            (names.length > 0 || callees.rows[0].some((cell) => cell.folded)) && calleeList),
    ];

    // To the zoomed run or, with no zoom, to where the graph first branches. Narrow rows at the top are
    // scrolled out of sight.
    function scroll() {
        const trunk = names.length ? 0 : callees.rows.findIndex(([first]) => first.value < 0.9 * whole.value);
        const rowsInSight = graph.element.clientHeight / ROW_PIXELS;
        const rowsBelow = Math.min(middle.length + below.length, rowsInSight / 2) - Math.max(0, trunk - 3);
        const towerRows = above.filter((row) => row.reduce((sum, box) => sum + box.width, 0) < 0.25).length;
        graph.element.scrollTop = Math.max(above.length + rowsBelow - rowsInSight, towerRows - 3) * ROW_PIXELS;
    }
    return { parts, scroll };
}

/**
 * @param {Page} page
 * @returns {Subject}
 */
function chosenFigure(page) {
    const { analysis, figure, stacks } = page;
    const { key, noun } = figure;
    const names = page.state.all("focus");
    const all = page.view.totals[key];
    return {
        stacks, analysis, key, besideKeys: [], placesKey: key, names, noun, title: `All ${noun}`,
        canShowRun: (run) => analysis.carries(key, run),
        showRun: (run) => page.showRun(run),
        look: ({ value }) => ({ figure: figure.brief(value) }),
        tip: ({ value }, zoomed) => [html("div", {}, html("strong", {}, figure.exact(value)),
            `: ${percent(value, all)} of the ${noun}`, names.length > 0 && `, ${percent(value, zoomed)} of this zoom`)],
        sum: ({ value }) => [quantity(value, figure), ` (${percent(value, all)})`],
        column: (whole) => figureColumn({ ...figure, key: "value" }, ({ value }) => value, whole),
    };
}

/**
 * @param {Page} page
 * @param {HTMLElement} host
 */
export function drawFlame(page, host) {
    if (!page.view.totals[page.figure.key]) {
        fill(host, [nothingToShow(page)]);
        return;
    }
    const subject = chosenFigure(page);
    const fn = page.stacks.numbers.get(subject.names.at(-1) ?? "") ?? -1;
    const filters = functionFilters(page, fn);
    const home = page.stacks.homes[fn];
    const { parts, scroll } = zoomableGraph(page, subject, {
        tools: [figureChoice(page)],
        above: [filters.length > 0 && html("div", { class: "links" },
            html("span", { class: "faint" }, home?.home ? "Filter by every" : "Filter by"),
            html("span", { class: "code", title: home?.function }, home?.short_name ?? home?.function), filters)],
        below: [note("Callees are above and callers below. Click or Enter extends the zoom to a frame; with Shift, "
            + "it zooms to that function alone. Hatched boxes fold what is under 0.5%.")],
    });
    fill(host, parts);
    scroll();
}
