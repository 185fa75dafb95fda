/* What holds the heap at each checkpoint: sentinels, named roots, dominators and leaks. */
/** @import {Listed} from "heapsake/checkpoints.js" */
/** @import {Checkpoint, Leaks, Place, Root, Sentinel} from "heapsake/data.js" */
/** @import {Child} from "heapsake/dom.js" */
/** @import {Page} from "heapsake/page.js" */
/** @import {Column} from "heapsake/table.js" */
import { drawChains } from "heapsake/chains.js";
import { heldSentinels, isHeld, mostTelling } from "heapsake/checkpoints.js";
import { button, emptyState, html, note } from "heapsake/dom.js";
import { drawDominators } from "heapsake/dominators.js";
import { IN_BYTES, amount, bytes, count, duration, holderName, many } from "heapsake/format.js";
import { figureColumn, table } from "heapsake/table.js";
import { ownerSwatch, stackView } from "heapsake/widgets.js";

/** @type {[Place, string, string][]} */
const PLACES = [
    ["live", "Live", "Hits in live blocks"], ["stack", "Stack", "Hits in stacks that are in use"],
    ["static", "Static", "Hits in static or thread-local data"],
    ["mapping", "Mapping", "Hits in memory that the program mapped itself"],
    ["residue", "Residue", "Hits in memory that was given up, but not overwritten"],
];

/** @type {<Row>(key: string, title: string, value: (row: Row) => number, whole?: number) => Column<Row>} */
const bytesColumn = (key, title, value, whole) =>
    figureColumn({ key, title, ...IN_BYTES }, value, whole);

/** @type {<Row>(key: string, title: string, value: (row: Row) => number, meaning?: string) => Column<Row>} */
const countColumn = (key, title, value, meaning) =>
    figureColumn({ key, title, meaning, brief: count, exact: count }, value);

/** @param {string} text */
function warning(text) {
    return html("p", { class: "notice warning" }, text);
}

/**
 * @param {Page} page
 * @param {Listed} chosen
 */
function checkpointTable(page, chosen) {
    return table(page, {
        name: "Checkpoints", rows: page.checkpoints, sort: "time", limit: 8, isCurrent: (row) => row === chosen,
        columns: [
            { key: "name", title: "Checkpoint", kind: "text", value: (row) => row.label,
              cell: ({ label, index }) => button(label, () => page.set({ checkpoint: `${index}` }),
                  { class: "link", "data-key": `checkpoint ${index}` }) },
            { key: "held", title: "Sentinels held", kind: "name", value: (row) => heldSentinels(row).length,
              cell: (row) => (row.error ? html("span", { class: "badge bad" }, "failed")
                  : heldSentinels(row).join(", ") || html("span", { class: "faint" }, "none")) },
            { key: "time", title: "Time", kind: "number", value: (row) => row.time_ns,
              cell: (row) => duration(row.time_ns) },
            countColumn("live_blocks", "Blocks", (row) => row.live_blocks),
            bytesColumn("live_bytes", "Live", (row) => row.live_bytes),
            bytesColumn("unreachable_bytes", "Unreachable", (row) => row.unreachable_bytes),
        ],
    });
}

/** @param {Checkpoint} checkpoint */
function blindSpots({ error, threads, unread_bytes, unread_live_bytes }) {
    const running = threads.filter((thread) => !thread.stopped);
    return [
        error && warning(`The checkpoint failed: ${error}.`),
        running.length > 0 && warning(`It could not stop ${many(running.length, "thread")}, whose registers are `
            + `unknown: ${running.slice(0, 8).map(({ name, tid }) => `"${name}" (${tid})`).join(", ")}.`),
        unread_bytes > 0 && warning(
            `It could not read ${bytes(unread_bytes)}, of which ${bytes(unread_live_bytes)} is in live blocks.`),
    ];
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {Sentinel} sentinel
 */
function sentinelDetail(page, name, sentinel) {
    const verdict = sentinel.live ? `is held by ${bytes(sentinel.live_bytes)} of live blocks`
        : isHeld(sentinel) ? "is held outside the heap" : "is not held";
    return html("section", { "aria-label": "Chains" }, html("h3", {}, `Sentinel "${name}" ${verdict}`),
        sentinel.hits.filter(({ place }) => place !== "live").map(({ count: hits, holder }) =>
            note(`${many(hits, "hit")} in `,
                holder ? holderName(holder) : "residue: memory that was given up, but not overwritten", ".")),
        sentinel.advice && warning(`Note: ${sentinel.advice}.`),
        drawChains(page, sentinel, name));
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 * @returns {Child[]}
 */
function sentinels(page, checkpoint) {
    const rows = Object.entries(checkpoint.sentinels);
    if (!rows.length) return [];
    const chosen = rows.find(([name]) => name === page.state.get("sentinel"))
        ?? rows.reduce((best, next) => (next[1].live_bytes > best[1].live_bytes ? next : best));
    return [html("h3", {}, "Sentinels"), table(page, {
        name: "Sentinels", rows, sort: "-live_bytes", limit: 10, isCurrent: (row) => row === chosen,
        columns: [
            { key: "name", title: "Sentinel", kind: "text", value: ([name]) => name,
              cell: ([name]) => button(name, () => page.set({ sentinel: name }),
                  { class: "link", "data-key": `sentinel ${name}` }) },
            { key: "roots", title: "Under named roots", kind: "name",
              cell: ([, { roots }]) => Object.entries(roots).filter(([, hits]) => hits)
                  .map(([root, hits]) => `${root} (${count(hits)})`).join(", ") },
            ...PLACES.map(([place, title, meaning]) =>
                countColumn(place, title, (/** @type {[string, Sentinel]} */ row) => row[1][place], meaning)),
            bytesColumn("live_bytes", "Block bytes", ([, sentinel]) => sentinel.live_bytes),
        ],
    }), sentinelDetail(page, ...chosen)];
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 * @returns {Child[]}
 */
function roots(page, checkpoint) {
    const rows = Object.entries(checkpoint.roots);
    /** @type {(root: Root, part: "owners" | "phases") => Child[]} */
    const shares = (root, part) => Object.entries(root[part])
        .sort(([, a], [, b]) => b.reachable_bytes - a.reachable_bytes).slice(0, 4)
        .map(([name, reach]) => html("span", { class: "origin" }, part === "owners" && ownerSwatch(page, name),
            name, html("span", { class: "faint" }, ` ${bytes(reach.reachable_bytes)}`)));
    return !rows.length ? [] : [html("h3", {}, "Named roots"), table(page, {
        name: "Named roots", rows, sort: "-reachable_bytes", limit: 10,
        columns: [
            { key: "name", title: "Root", kind: "text", value: ([name]) => name, cell: ([name]) => name },
            { key: "shares", title: "Reaches, by owner and by phase", kind: "name",
              cell: ([, root]) => (!root.reachable_blocks ? html("span", { class: "faint" }, "freed or withdrawn")
                  : [html("div", { class: "shares" }, shares(root, "owners")),
                      html("div", { class: "shares" }, shares(root, "phases"))]) },
            countColumn("reachable_blocks", "Blocks", ([, root]) => root.reachable_blocks),
            bytesColumn("exclusive_bytes", "Exclusive", ([, root]) => root.exclusive_bytes),
            bytesColumn("reachable_bytes", "Reachable", ([, root]) => root.reachable_bytes, checkpoint.live_bytes),
        ],
    })];
}

/**
 * The analyzer gives only the largest sites.
 * @param {Leaks} lost
 */
function unlistedLeaks({ sites, bytes: size, blocks }) {
    const restBytes = sites.reduce((rest, site) => rest - site.direct_bytes - site.indirect_bytes, size);
    const restBlocks = sites.reduce((rest, site) => rest - site.direct_blocks - site.indirect_blocks, blocks);
    return restBlocks > 0 && note(`Not listed: ${amount(restBytes, restBlocks)} from other sites. `,
        html("code", {}, "--top 0"), " lists them all.");
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 * @returns {Child[]}
 */
function leaks(page, { lost, at_exit, doubtful }) {
    const heading = html("h3", {}, at_exit ? "Leaks" : "Lost blocks");
    const verb = at_exit ? "leaked" : "lost";
    if (!lost?.blocks) return [heading, note(at_exit ? "There is no leak." : "No block is lost.")];
    return [
        heading,
        html("p", {}, `${amount(lost.bytes, lost.blocks)} ${verb}${doubtful ? " (doubtful)" : ""}: `
            + `${bytes(lost.direct_bytes)} directly, and ${bytes(lost.indirect_bytes)} through those.`),
        table(page, {
            name: "Leaks", rows: lost.sites, sort: "-bytes", limit: 10,
            columns: [
                { key: "site", title: "Allocated by", kind: "name", cell: (site) => stackView(page, site) },
                countColumn("blocks", "Blocks", (site) => site.direct_blocks + site.indirect_blocks),
                bytesColumn("direct_bytes", "Direct", (site) => site.direct_bytes),
                bytesColumn("indirect_bytes", "Indirect", (site) => site.indirect_bytes),
                bytesColumn("bytes", "Both", (site) => site.direct_bytes + site.indirect_bytes, lost.bytes),
            ],
        }),
        unlistedLeaks(lost),
        ...drawChains(page, lost, verb),
    ];
}

/**
 * @param {Page} page
 * @returns {Child[]}
 */
export function holdersPanel(page) {
    const { checkpoints, state } = page;
    if (!checkpoints.length)
        return [emptyState(html("p", {}, "The trace has no checkpoint, so nothing is known of what holds its blocks."),
            note("Record with ", html("code", {}, "--scan"), " for one at exit, or call ",
                html("code", {}, "heapsake_checkpoint"), "."))];
    const chosen = checkpoints.find(({ index }) => `${index}` === state.get("checkpoint")) ?? mostTelling(checkpoints);
    return [
        state.filters.length > 0 && note("A checkpoint shows the whole heap, whatever the filters."),
        checkpointTable(page, chosen),
        html("h2", {}, `At ${chosen.label}`,
            html("span", { class: "faint" }, ` ${amount(chosen.live_bytes, chosen.live_blocks)}`)),
        ...blindSpots(chosen),
        ...chosen.error ? [] : [
            ...sentinels(page, chosen), ...roots(page, chosen),
            html("h3", {}, "Dominator tree"),
            note(chosen.dominators.length ? "What would be lost with each holder. Blocks of one kind are one row."
                : "Nothing holds a block."),
            chosen.dominators.length > 0 && drawDominators(page, chosen),
            ...leaks(page, chosen),
        ],
    ];
}
