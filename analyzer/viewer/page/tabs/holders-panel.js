/* What holds the heap at each checkpoint: sentinels, named roots, types, holders and leaks. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Checkpoint, Leaks, Place, Root, Sentinel} from "heapsake/data/checkpoints.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
import { button, emptyState, html, note } from "heapsake/base/dom.js";
import { amount, bytes, capitalized, count, duration } from "heapsake/base/format.js";
import { drawChains, drawCycles } from "heapsake/tabs/holder-trees.js";
import { bytesColumn, countColumn, drawGrowth, drawHolders, drawTypes, typeName } from "heapsake/tabs/retention.js";
import { ownerSwatch } from "heapsake/widgets/elements.js";
import { stackView } from "heapsake/widgets/stacks.js";
import { table } from "heapsake/widgets/table.js";

/** @type {[Place, string, string][]} */
const PLACES = [
    ["live", "Live", "Hits in live blocks"], ["stack", "Stack", "Hits in stacks that are in use"],
    ["static", "Static", "Hits in static or thread-local data"],
    ["mapping", "Mapping", "Hits in memory that the program mapped itself"],
    ["residue", "Residue", "Hits in memory that was given up, but not overwritten"],
];

/** @param {Checkpoint} checkpoint */
function heldSentinels({ sentinels }) {
    return Object.keys(sentinels).filter((name) => sentinels[name].held);
}

/**
 * The one that --checkpoint asked for; the last that holds a sentinel; the last with leaks; or the fullest.
 * @param {Listed[]} checkpoints Not empty.
 */
function defaultCheckpoint(checkpoints) {
    return checkpoints.find((checkpoint) => checkpoint.asked)
        ?? checkpoints.findLast((checkpoint) => heldSentinels(checkpoint).length)
        ?? checkpoints.findLast((checkpoint) => checkpoint.at_exit && checkpoint.lost?.blocks)
        ?? checkpoints.reduce((best, next) => (next.live_bytes >= best.live_bytes ? next : best));
}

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

/**
 * @param {Page} page
 * @param {string} name
 * @param {Sentinel} sentinel
 */
function sentinelDetail(page, name, sentinel) {
    return html("section", { "aria-label": "Chains" }, html("h3", {}, capitalized(sentinel.summary)),
        sentinel.hits_outside_heap.map((hits) => note(`${hits}.`)),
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
              cell: ([, root]) => (root.lapsed ? html("span", { class: "faint" }, "freed or withdrawn")
                  : [html("div", { class: "shares" }, shares(root, "owners")),
                      html("div", { class: "shares" }, shares(root, "phases"))]) },
            countColumn("reachable_blocks", "Blocks", ([, root]) => root.reachable_blocks),
            bytesColumn("exclusive_bytes", "Exclusive", ([, root]) => root.exclusive_bytes),
            bytesColumn("reachable_bytes", "Reachable", ([, root]) => root.reachable_bytes, checkpoint.live_bytes),
        ],
    })];
}

/**
 * Adds up the leaks of the sites that --top has cut from the list.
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
function leaks(page, { lost, at_exit }) {
    const heading = html("h3", {}, at_exit ? "Leaks" : "Lost blocks");
    const summary = lost && html("p", { class: !lost.blocks && "note" }, `${capitalized(lost.summary)}.`);
    if (!lost?.blocks) return [heading, summary];
    return [
        heading, summary, ...drawCycles(page, lost.cycles), ...drawChains(page, lost),
        table(page, {
            name: "Leaks", rows: lost.sites, sort: "-bytes", limit: 10,
            columns: [
                { key: "site", title: "Allocated by", kind: "name", cell: (site) => stackView(page, site) },
                { key: "type", title: "Type", kind: "text", value: (site) => site.short_type, cell: typeName },
                countColumn("blocks", "Blocks", (site) => site.direct_blocks + site.indirect_blocks),
                bytesColumn("direct_bytes", "Direct", (site) => site.direct_bytes),
                bytesColumn("indirect_bytes", "Indirect", (site) => site.indirect_bytes),
                bytesColumn("bytes", "Both", (site) => site.direct_bytes + site.indirect_bytes, lost.bytes),
            ],
        }),
        unlistedLeaks(lost),
    ];
}

/** @param {Page} page */
export function holdersPanel(page) {
    const { checkpoints, state } = page;
    if (!checkpoints.length)
        return [emptyState(html("p", {}, "The trace has no checkpoint, so nothing is known of what holds its blocks."),
            note("Record with ", html("code", {}, "--scan"), " for one at exit, or call ",
                html("code", {}, "heapsake_checkpoint"), "."))];
    const chosen = checkpoints.find(({ index }) => `${index}` === state.get("checkpoint"))
        ?? defaultCheckpoint(checkpoints);
    return [
        state.filters.length > 0 && note("A checkpoint shows the whole heap, whatever the filters."),
        checkpointTable(page, chosen),
        html("h2", {}, `At ${chosen.label}`,
            html("span", { class: "faint" }, ` ${amount(chosen.live_bytes, chosen.live_blocks)}`)),
        ...chosen.warnings.map((text) => warning(`Warning: ${text}.`)),
        ...chosen.error ? [] : [
            ...sentinels(page, chosen), ...roots(page, chosen),
            ...drawTypes(page, chosen), ...drawHolders(page, chosen), ...drawGrowth(page, chosen),
            ...leaks(page, chosen),
        ],
    ];
}
