/* The choice of a checkpoint, which Holders and Types share, and the frame of their panels. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Details, Scan} from "heapsake/data/checkpoints.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
import { button, choice, emptyState, fill, html, note } from "heapsake/base/dom.js";
import { amount, bytes, duration, many } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { bytesColumn, countColumn, minor } from "heapsake/tabs/amounts.js";
import { quantity, table } from "heapsake/widgets/table.js";

/** @param {string} text */
export function warning(text) {
    return html("p", { class: "notice warning" }, text);
}

/**
 * The one that --checkpoint asked for; the last that holds a sentinel; or the fullest.
 * @param {Page} page
 * @param {Listed[]} checkpoints Not empty.
 */
function defaultCheckpoint(page, checkpoints) {
    const usable = checkpoints.filter(({ error, document }) => !error && page.source.has(document));
    const among = usable.length ? usable : checkpoints;
    return among.find(({ asked }) => asked)
        ?? among.findLast(({ held_sentinels }) => held_sentinels.length)
        ?? among.reduce((best, next) => (next.live_bytes >= best.live_bytes ? next : best));
}

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 */
export function checkpointLink(page, { label, index }) {
    return button(label, () => page.set({ checkpoint: `${index}` }),
        { class: "link", title: label, "data-key": `checkpoint ${index}` });
}

/**
 * A word or two for a checkpoint that has no lists; else null.
 * @param {Page} page
 * @param {Listed} checkpoint
 */
function lackOf(page, { failed, error, document }) {
    return failed ? "failed" : error || !page.source.has(document) ? "totals only" : null;
}

/**
 * @param {Page} page
 * @param {Listed[]} rows
 * @param {Listed} chosen
 */
function checkpointTable(page, rows, chosen) {
    /** @param {Listed} row */
    const remarks = (row) => [
        !row.error && row.doubtful && html("span", { class: "badge bad" }, "doubtful"),
        lackOf(page, row) && html("span", { class: row.failed ? "badge bad" : "badge", title: row.error },
            lackOf(page, row)),
        row.held_sentinels.length > 0 && ` holds ${row.held_sentinels.join(", ")}`];
    return table(page, {
        name: "Checkpoints", rows, sort: "time", limit: 8, isCurrent: (row) => row === chosen,
        columns: [
            { key: "name", title: "Checkpoint", kind: "name", value: (row) => row.label,
              cell: (row) => [checkpointLink(page, row), " ", ...remarks(row)] },
            { key: "time", title: "Time", kind: "number", value: (row) => row.time_ns,
              cell: (row) => duration(row.time_ns) },
            { key: "pause", title: "Pause", meaning: "How long the program was stopped", kind: "number", minor: true,
              value: (row) => row.pause_ns, cell: (row) => duration(row.pause_ns) },
            minor(countColumn("live_blocks", "Blocks", (row) => row.live_blocks)),
            bytesColumn("live_bytes", "Live", (row) => row.live_bytes),
            { key: "new_bytes", title: "New", meaning: "Live bytes that were allocated since the checkpoint before",
              kind: "number", value: (row) => row.new_bytes ?? -1,
              cell: ({ new_bytes }) => new_bytes !== undefined && quantity(new_bytes, IN_BYTES) },
            { ...bytesColumn("unreachable_bytes", "Unreachable", (row) => row.unreachable_bytes),
              cell: (row) => !row.error && quantity(row.unreachable_bytes, IN_BYTES) },
        ],
    });
}

/**
 * @param {Page} page
 * @param {Listed[]} checkpoints
 * @param {Listed} chosen
 * @returns {Child[]}
 */
function chooser(page, checkpoints, chosen) {
    const size = html("span", { class: "live" }, `${amount(chosen.live_bytes, chosen.live_blocks)} live`);
    if (checkpoints.length === 1)
        return [html("div", { class: "tools checkpoints" }, html("strong", {}, `At checkpoint ${chosen.label}`), size)];
    const siblings = checkpoints.filter(
        (one) => one === chosen || (one.process === chosen.process && page.source.has(one.document)));
    /** @type {(label: string, step: number) => HTMLElement} */
    const stepper = (label, step) => {
        const target = siblings[siblings.indexOf(chosen) + step];
        return button(label, () => page.set({ checkpoint: `${target.index}` }),
            { disabled: !target, title: target?.label, "data-key": label });
    };
    const listed = page.state.get("checkpoints") === "all";
    return [
        html("div", { class: "tools checkpoints" },
            choice("Checkpoint", checkpoints.map((one) => [`${one.index}`,
                [`${one.label}: ${bytes(one.live_bytes)}`, lackOf(page, one)].filter(Boolean).join(", ")]),
            `${chosen.index}`, (checkpoint) => page.set({ checkpoint })),
            stepper("Earlier", -1), stepper("Later", 1),
            button(`List ${many(checkpoints.length, "checkpoint")}`,
                () => page.set({ checkpoints: listed ? null : "all" }),
                { "aria-expanded": `${listed}`, "data-key": "checkpoints" }),
            size),
        listed && checkpointTable(page, checkpoints, chosen),
    ];
}

/**
 * @param {Page} page
 * @param {string} unknown What the lack of a checkpoint leaves unknown.
 */
function noCheckpoint(page, unknown) {
    const { state, sampled } = page;
    const othersHave = page.checkpoints.length > 0;
    return emptyState(
        html("p", {}, `${othersHave ? page.scope : "The trace"} has no checkpoint, so nothing is known of ${unknown}.`),
        note("Record with ", html("code", {}, "--checkpoint-auto"), " for some as it runs, or with ",
            html("code", {}, "--scan"), " for one at exit, or call ", html("code", {}, "heapsake_checkpoint"), ".",
            sampled && [" Leave out ", html("code", {}, "--sample"), ": a sampled run is not scanned."]),
        othersHave && state.get("process") !== null
            && button("Remove the process filter", () => page.set({ process: null })));
}

/**
 * @param {Listed} checkpoint One with an error.
 * @param {string} unknown
 */
function noScan({ label, failed, error }, unknown) {
    return emptyState(html("p", {}, `Checkpoint ${label} ${failed ? "failed" : "has only its totals"}: ${error}.`),
        note(`So nothing is known of ${unknown}.`));
}

/** @param {Listed} checkpoint */
function notInFile({ name, occurrence, label }) {
    return emptyState(html("p", {}, `To stay small, this file has only the totals of ${label}.`),
        note(html("code", {}, "heapsake view"), " has every checkpoint. So does a file that is written with ",
            html("code", {}, "--top 0"), ", and one with ", html("code", {}, `--checkpoint '${name}#${occurrence}'`),
            " has this one."));
}

/**
 * A panel about the chosen checkpoint. A server sends its details when they are first shown.
 * @param {Page} page
 * @param {string} unknown What the lack of a checkpoint leaves unknown.
 * @param {(checkpoint: Listed, scan: Scan) => Child[]} content
 * @returns {Child[]}
 */
export function checkpointPanel(page, unknown, content) {
    const { state, source } = page;
    const ofProcess = page.checkpoints.filter(({ process }) => page.processes.some(({ key }) => key === process));
    if (!ofProcess.length) return [noCheckpoint(page, unknown)];
    const chosen = page.checkpoints.find(({ index }) => `${index}` === state.get("checkpoint"))
        ?? defaultCheckpoint(page, ofProcess);
    const host = html("section", { class: "scan" });

    function draw() {
        const answer = source.tabDocument(chosen.document);
        host.setAttribute("aria-busy", `${answer instanceof Promise}`);
        if (answer instanceof Promise) {
            answer.then(() => host.isConnected && draw(), (error) => {
                fill(host, [html("p", { class: "notice bad", role: "alert" }, `Nothing to show: ${error.message}`)]);
                host.setAttribute("aria-busy", "false");
            });
            return;
        }
        const { warnings, scan } = /** @type {Details} */ (answer);
        fill(host, [...warnings.map((text) => warning(`Warning: ${text}.`)), ...scan ? content(chosen, scan) : []]);
    }

    if (chosen.error) fill(host, [noScan(chosen, unknown)]);
    else if (source.has(chosen.document)) draw();
    else fill(host, [notInFile(chosen)]);
    return [
        ...chooser(page, ofProcess.includes(chosen) ? ofProcess : page.checkpoints, chosen),
        ofProcess.includes(chosen)
            ? state.filters.some(([key]) => key !== "process")
                && note("A checkpoint shows the whole heap, whatever the filters.")
            : note("This checkpoint is not of the process that the filter chose."),
        host,
    ];
}
