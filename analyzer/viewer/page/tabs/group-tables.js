/* The tables that divide the selection: by phase, owner, thread, process and size. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Group, Process} from "heapsake/data/documents.js" */
/** @import {Figure} from "heapsake/data/figures.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { html, note } from "heapsake/base/dom.js";
import { count, duration, roundBytes } from "heapsake/base/format.js";
import { FIGURES, IN_BYTES, figureOf } from "heapsake/data/figures.js";
import { picksBlocks } from "heapsake/state/view-source.js";
import { filterLink, nothingToShow, ownerSwatch } from "heapsake/widgets/elements.js";
import { figureColumn, table } from "heapsake/widgets/table.js";

/**
 * A column with a figure of whole processes, which no other filter changes.
 * @param {Page} page
 * @param {{key: string, title: string, meaning: string, minor?: boolean}
 *     & Pick<Figure, "brief" | "exact">} heading
 * @param {(process: Process) => [name: string, value: number][]} entriesOf
 * @param {(a: number, b: number) => number} combine Across processes.
 * @returns {Column<Group>}
 */
function runColumn(page, heading, entriesOf, combine) {
    /** @type {Map<string, number>} */
    const values = new Map();
    for (const [name, value] of page.processes.flatMap(entriesOf))
        values.set(name, combine(values.get(name) ?? 0, value));
    /** @type {Column<Group>} */
    const column = figureColumn({ ...heading, title: `${heading.title}*` }, ({ name }) => values.get(name) ?? 0);
    return { ...column, minor: heading.minor, cell: (row) => values.has(row.name) && column.cell(row) };
}

/** @param {Page} page */
function footnote({ scope }) {
    return `* Of ${scope ? `all of ${scope}, whatever the other` : "the whole run, whatever the"} filters`;
}

/**
 * @param {Page} page
 * @param {object} options
 * @param {string} options.name
 * @param {string} options.title Of the first column.
 * @param {string} options.filter
 * @param {Group[]} options.rows
 * @param {Column<Group>[]} [options.more]
 * @param {(name: string) => Child} [options.mark] What goes before a row's name.
 */
function groupTable(page, { name, title, filter, rows, more = [], mark = () => null }) {
    return table(page, {
        name, rows, sort: `-${page.figure.key}`, isCurrent: (row) => row.name === page.state.get(filter),
        columns: [
            { key: "name", title, kind: "name", value: (row) => page.label(filter, row.name),
              cell: (row) => filterLink(page, filter, row.name, [mark(row.name), page.label(filter, row.name)]) },
            ...page.figures.map((figure) => ({
                ...figureColumn(figure, (/** @type {Group} */ row) => row[figure.key],
                    figure === page.figure ? page.view.totals[figure.key] : undefined),
                minor: figure !== page.figure,
            })),
            ...more,
        ],
    });
}

/**
 * Adds the phases that allocate nothing. No view lists them, but they have a peak and a duration.
 * @param {Page} page
 */
function everyPhase({ view, processes }) {
    const zeros = Object.fromEntries(FIGURES.map(({ key }) => [key, 0]));
    const groups = new Map(view.phases.map((group) => [group.name, group]));
    for (const { path: name } of processes.flatMap(({ phases }) => phases))
        groups.set(name, groups.get(name) ?? /** @type {Group} */ ({ name, ...zeros }));
    return [...groups.values()];
}

/** @param {Page} page */
export function phasesPanel(page) {
    const rows = picksBlocks(page.view) ? page.view.phases : everyPhase(page);
    if (!rows.length) return [nothingToShow(page)];
    /**
     * @param {"occurrences" | "peak_bytes" | "retained_bytes" | "wall_ns"} key
     * @returns {(process: Process) => [string, number][]}
     */
    const each = (key) => ({ phases }) => phases.map((phase) => [phase.path, phase[key]]);
    /** @type {(a: number, b: number) => number} */
    const add = (a, b) => a + b;
    const all = page.processes.flatMap(({ phases }) => phases);
    const marked = all.length > 0;
    const unfinished = new Set(all.filter((phase) => phase.unfinished).map(({ path }) => path));
    return [
        groupTable(page, {
            name: "Phases", title: "Phase", filter: "in-phase", rows,
            mark: (name) => unfinished.has(name) && html("span", { class: "badge bad" }, "never ended"),
            more: !marked ? [] : [
                runColumn(page, { key: "peak_bytes", title: "Own peak", ...IN_BYTES,
                    meaning: "The most live bytes at any moment of it" }, each("peak_bytes"), Math.max),
                runColumn(page, { key: "retained_bytes", title: "Retained", ...IN_BYTES,
                    meaning: "Allocated in it and live at its end" }, each("retained_bytes"), Math.max),
                runColumn(page, { key: "occurrences", title: "Times", brief: count, exact: count, minor: true,
                    meaning: "How often it began" }, each("occurrences"), add),
                runColumn(page, { key: "wall_ns", title: "Wall", brief: duration, exact: duration,
                    meaning: "The wall time of all its occurrences" }, each("wall_ns"), add),
            ],
        }),
        note(marked ? "A phase has the blocks that were allocated in it or in a nested one. "
            + `${footnote(page)}; bytes are of the highest occurrence.`
            : "The program marks no phase. heapsake_phase_begin starts one."),
    ];
}

/** @param {Page} page */
export function ownersPanel(page) {
    if (!page.view.owners.length) return [nothingToShow(page)];
    const named = page.source.whole.owners.some(({ name }) => name !== "(none)");
    return [
        groupTable(page, {
            name: "Owners", title: "Owner", filter: "owner", rows: page.view.owners,
            mark: (name) => ownerSwatch(page, name),
            more: [runColumn(page,
                { key: "peak_bytes", title: "Own peak", ...IN_BYTES, meaning: "The most that it had live" },
                ({ owners }) => Object.entries(owners).map(([name, owner]) => [name, owner.peak_bytes]), Math.max)],
        }),
        note(`${footnote(page)}.`,
            !named && " The program names no owner. heapsake_owner_push names one."),
    ];
}

/** @param {Page} page */
export function threadsPanel(page) {
    const { view, run } = page;
    if (!view.threads.length && !view.processes.length) return [nothingToShow(page)];
    return [
        groupTable(page, { name: "Threads", title: "Thread", filter: "thread", rows: view.threads }),
        ...run.processes.length > 1 ? [html("h2", {}, "Processes"),
            groupTable(page, { name: "Processes", title: "Process", filter: "process", rows: view.processes })] : [],
    ];
}

/** @param {Page} page */
export function sizesPanel(page) {
    const { sizes, totals } = page.view;
    if (!sizes.length) return [nothingToShow(page)];
    return [html("div", { class: "histogram" }, table(page, {
        name: "Sizes", rows: sizes, sort: "size", limit: 100,
        columns: [
            { key: "size", title: "Size", kind: "text", value: (row) => row.min_bytes,
              cell: ({ min_bytes: min, max_bytes: max }) =>
                  filterLink(page, "size", `${min}..${max}`, `up to ${roundBytes(max)}`) },
            figureColumn(figureOf("allocations"), (row) => row.allocations, totals.allocations),
            figureColumn(figureOf("allocated_bytes"), (row) => row.allocated_bytes, totals.allocated_bytes),
        ],
    }))];
}
