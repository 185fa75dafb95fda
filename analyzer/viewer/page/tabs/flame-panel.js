/* The flame graph's panel: its tools and search, the graph, and the lists of callers and callees. */
/** @import {Wing} from "heapsake/calls/butterfly.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, emptyState, fill, html, note } from "heapsake/base/dom.js";
import { many, percent } from "heapsake/base/format.js";
import { butterfly } from "heapsake/calls/butterfly.js";
import { weighAny } from "heapsake/calls/call-tree.js";
import { Boxes, FlameGraph, ROW_PIXELS } from "heapsake/tabs/flame-graph.js";
import { figureChoice, nothingToShow } from "heapsake/widgets/elements.js";
import { functionFilters, functionLink } from "heapsake/widgets/stacks.js";
import { figureColumn, firstRows, indexesWhere, quantity, table } from "heapsake/widgets/table.js";

/** Rows of callers, and of callees. A row has at most 200 boxes, so this limits the size of the DOM. */
const ROWS_MAX = 128;
const MATCHES_LISTED = 5;

/**
 * @param {Page} page
 * @param {FlameGraph} graph
 */
function search(page, graph) {
    const { analysis, figure, stacks } = page;
    const input = html("input", {
        type: "search", placeholder: "Search functions", "aria-label": "Search functions",
        value: page.state.get("search"), "data-key": "search", spellcheck: "false",
    });
    const results = html("div", { class: "matches", role: "status" });
    /** @type {number[]} */
    let best = [];

    function update() {
        const wanted = input.value.toLowerCase();
        const matches = wanted ? stacks.names.map((name) => name.toLowerCase().includes(wanted)) : null;
        graph.highlight(matches);
        best = [];
        fill(results, []);
        if (!matches) return;
        const { total } = analysis.functions(figure.key);
        const found = indexesWhere(matches.length, (fn) => matches[fn] && total[fn]);
        const sum = weighAny(analysis.tree, analysis.weights(figure.key), matches);
        best = firstRows(found, MATCHES_LISTED, (fn) => total[fn], true);
        fill(results, !found.length ? [`No function with ${figure.noun} matches.`] : [
            html("span", {}, quantity(sum, figure),
                ` (${percent(sum, page.view.totals[figure.key])}) under ${many(found.length, "function")}:`),
            ...best.map((fn) => functionLink(page, stacks.names[fn])),
        ]);
    }

    input.addEventListener("input", () => {
        page.remember({ search: input.value || null });
        update();
    });
    input.addEventListener("keydown", (event) => {
        if (event.key === "Enter" && best.length) page.showRun([stacks.names[best[0]]]);
    });
    update();
    return { input, results };
}

/**
 * @param {Page} page
 * @param {string[]} names
 * @param {HTMLElement} graph Takes the buttons' keys.
 */
function zoomTools(page, names, graph) {
    const tools = [
        { key: "Escape", label: "Whole graph", run: [], least: 1 },
        { key: "[", label: "Drop outer frame", run: names.slice(1), least: 2 },
        { key: "]", label: "Drop inner frame", run: names.slice(0, -1), least: 2 },
    ];
    graph.addEventListener("keydown", (event) => {
        const tool = tools.find(({ key, least }) => key === event.key && names.length >= least);
        // Command-[ is the back button. Other modifiers may be needed to type a bracket.
        if (tool && !event.metaKey) page.showRun(tool.run);
    });
    return tools.map(({ key, label, run, least }) => button(label, () => page.showRun(run),
        { disabled: names.length < least, "data-key": label, title: `Key: ${key}`, "aria-keyshortcuts": key }));
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {Wing} wing
 * @param {number} whole
 * @param {(name: string) => string[]} extended
 */
function neighbours(page, name, { nearest }, whole, extended) {
    const { names } = page.stacks;
    return html("section", { tabindex: -1 }, html("h2", {}, name), !nearest.length ? note("None.") : table(page, {
        name, rows: nearest, sort: "-value", limit: 10,
        columns: [
            { key: "name", title: "Function", kind: "name", value: ({ fn }) => names[fn],
              cell: ({ fn }) => button(page.stacks.shortName(names[fn]), () => page.showRun(extended(names[fn])),
                  { class: "link code", title: names[fn] }) },
            figureColumn({ ...page.figure, key: "value" }, ({ value }) => value, whole),
        ],
    }));
}

/**
 * @param {Page} page
 * @param {HTMLElement} host
 */
export function drawFlame(page, host) {
    const { analysis, figure, stacks } = page;
    if (!page.view.totals[figure.key]) {
        fill(host, [nothingToShow(page)]);
        return;
    }
    const names = page.state.all("focus");
    const run = names.map((name) => stacks.numbers.get(name) ?? -1);
    const { value, callers, callees } = butterfly(analysis.tree, analysis.weights(figure.key), run, ROWS_MAX);
    if (!value) {
        fill(host, [emptyState(
            html("p", {}, `No ${figure.noun} are under `, html("span", { class: "code" }, names.at(-1)),
                names.length > 1 && ` by way of this run of ${names.length} frames`, "."),
            figureChoice(page), button("Whole graph", () => page.showRun([])))]);
        return;
    }

    const callerList = neighbours(page, "Callers", callers, value, (name) => [name, ...names]);
    const calleeList = neighbours(page, names.length ? "Callees" : "Outermost functions", callees, value,
        (name) => [...names, name]);
    const boxes = new Boxes(page, names, value);
    const above = boxes.wing(callees, "callee", () => calleeList.focus()).reverse();
    const middle = boxes.run().reverse();
    const below = boxes.wing(callers, "caller", () => callerList.focus());
    const graph = new FlameGraph([...above, ...middle, ...below], middle[0][0]);
    const { input, results } = search(page, graph);
    const filters = run.length ? functionFilters(page, run[run.length - 1]) : [];
    fill(host, [
        html("div", { class: "tools" }, figureChoice(page), zoomTools(page, names, graph.element), input),
        filters.length > 0 && html("div", { class: "links" }, html("span", { class: "faint" }, "Filter by"),
            html("span", { class: "code" }, names.at(-1)), filters),
        results, graph.element,
        note("Callees are above and callers below. Click or Enter extends the zoom to a frame; with Shift, "
            + "it zooms to that function alone. Hatched boxes fold what is under 0.5%."),
        html("div", { class: "columns" }, names.length > 0 && callerList,
            (names.length > 0 || callees.rows[0].some((cell) => cell.folded)) && calleeList),
    ]);

    // Scroll to the zoomed run or, with no zoom, to where the graph first branches. Narrow rows at the
    // top are scrolled out of sight.
    const trunk = names.length ? 0 : callees.rows.findIndex(([first]) => first.value < 0.9 * value);
    const rowsInSight = graph.element.clientHeight / ROW_PIXELS;
    const rowsBelow = Math.min(middle.length + below.length, rowsInSight / 2) - Math.max(0, trunk - 3);
    const towerRows = above.filter((row) => row.reduce((sum, box) => sum + box.width, 0) < 0.25).length;
    graph.element.scrollTop = Math.max(above.length + rowsBelow - rowsInSight, towerRows - 3) * ROW_PIXELS;
}
