/* What holds the heap at a checkpoint: sentinels, named roots, holders, what is new, and lost blocks. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Member, Place, Reach, Scan, Sentinel} from "heapsake/data/checkpoints.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
import { button, html, note, part } from "heapsake/base/dom.js";
import { amount, bytes, capitalized, count } from "heapsake/base/format.js";
import { bytesColumn, countColumn, minor, restFooter } from "heapsake/tabs/amounts.js";
import { checkpointLink, checkpointPanel, warning } from "heapsake/tabs/checkpoint-choice.js";
import { drawChains, drawHolders } from "heapsake/tabs/holder-trees.js";
import { drawLost } from "heapsake/tabs/lost-blocks.js";
import { ownerSwatch } from "heapsake/widgets/elements.js";
import { table } from "heapsake/widgets/table.js";

/** How many of a named root's owners or phases are shown before the rest. */
const SHARES_SHOWN = 4;

/** @type {[Place, string, string][]} */
const PLACES = [
    ["live", "Live", "Hits in live blocks"], ["stack", "Stack", "Hits in stacks that are in use"],
    ["static", "Static", "Hits in static or thread-local data"],
    ["mapping", "Mapping", "Hits in memory that the program mapped itself"],
    ["residue", "Residue", "Hits in memory that was given up, but not overwritten"],
];

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Scan} scan
 * @returns {Child[]}
 */
function sentinels(page, { index }, scan) {
    const rows = Object.entries(scan.sentinels);
    if (!rows.length) return [];
    const chosen = rows.find(([name]) => name === page.state.get("sentinel"))
        ?? rows.reduce((best, next) => (next[1].live_bytes > best[1].live_bytes ? next : best));
    const [ending, { summary, hits_outside_heap, advice, chains }] = chosen;
    /** @param {Sentinel} sentinel */
    const underRoots = ({ roots }) => Object.entries(roots).filter(([, hits]) => hits)
        .map(([root, hits]) => html("div", { class: "below faint" }, `${count(hits)} under root ${root}`));
    return [html("h3", {}, "Sentinels"), table(page, {
        name: "Sentinels", rows, sort: "-live_bytes", limit: 10, isCurrent: (row) => row === chosen,
        columns: [
            { key: "name", title: "Sentinel", kind: "name", value: ([name]) => name,
              cell: ([name, sentinel]) => [button(name, () => page.set({ sentinel: name }),
                  { class: "link", title: name, "data-key": `sentinel ${name}` }), ...underRoots(sentinel)] },
            ...PLACES.map(([place, title, meaning]) =>
                countColumn(place, title, (/** @type {[string, Sentinel]} */ row) => row[1][place], meaning)),
            bytesColumn("live_bytes", "Block bytes", ([, sentinel]) => sentinel.live_bytes),
        ],
    }), html("section", { "aria-label": "Chains" }, html("h3", {}, capitalized(summary)),
        hits_outside_heap.map((hits) => note(`${hits}.`)),
        advice && warning(`Note: ${advice}.`),
        drawChains(page, { name: "Chain tree", id: `${index}-${rows.indexOf(chosen)}`, ending }, chains))];
}

/**
 * @param {Record<string, Reach>} shares
 * @param {string} noun
 * @param {(name: string) => Child} [swatch]
 */
function drawShares(shares, noun, swatch) {
    const all = Object.entries(shares).sort(([, a], [, b]) => b.reachable_bytes - a.reachable_bytes);
    const items = all.map(([name, reach]) => html("span", { class: "origin" }, swatch?.(name), name,
        html("span", { class: "faint" }, ` ${bytes(reach.reachable_bytes)}`)));
    const rest = all.slice(SHARES_SHOWN).reduce((sum, [, reach]) => sum + reach.reachable_bytes, 0);
    const by = all.length > 0 && html("span", { class: "by" }, `by ${noun}`);
    return html("div", { class: "shares" }, by, all.length <= SHARES_SHOWN + 1 ? items : [
        ...items.slice(0, SHARES_SHOWN),
        html("details", {}, html("summary", {}, `${count(all.length - SHARES_SHOWN)} more ${noun}s`,
            html("span", { class: "faint" }, ` ${bytes(rest)}`)),
        html("div", { class: "shares" }, items.slice(SHARES_SHOWN))),
    ]);
}

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Scan} scan
 * @returns {Child[]}
 */
function roots(page, { live_bytes }, scan) {
    const rows = Object.entries(scan.roots);
    return !rows.length ? [] : [html("h3", {}, "Named roots"), table(page, {
        name: "Named roots", rows, sort: "-reachable_bytes", limit: 10,
        columns: [
            { key: "name", title: "Root, and what it reaches", kind: "name",
              value: ([name]) => name,
              cell: ([name, { lapsed, owners, phases }]) => [html("strong", { title: name }, name),
                  ...lapsed ? [html("span", { class: "faint" }, " freed or withdrawn")]
                      : [drawShares(owners, "owner", (owner) => ownerSwatch(page, owner)),
                          drawShares(phases, "phase")]] },
            minor(countColumn("reachable_blocks", "Blocks", ([, root]) => root.reachable_blocks)),
            { ...bytesColumn("exclusive_bytes", "Exclusive", ([, root]) => root.exclusive_bytes),
              meaning: "What only this root reaches" },
            bytesColumn("reachable_bytes", "Reachable", ([, root]) => root.reachable_bytes, live_bytes),
        ],
    })];
}

/** @param {Member} member */
function memberName({ member, container }) {
    return [html("strong", { class: "code pointer" }, member), container && ` ${container}`];
}

/**
 * @param {Page} page
 * @param {Scan} scan
 * @returns {Child[]}
 */
function drawGrowth(page, { growth, since }) {
    return !growth ? [] : [
        html("h3", {}, `New since checkpoint ${since}`),
        note(growth.blocks ? `${amount(growth.bytes, growth.blocks)} allocated since then, and still live.`
            : "No live block was allocated since then."),
        growth.blocks > 0 && table(page, {
            name: "Growth", rows: growth.members, sort: "-bytes", limit: 5,
            footer: restFooter(growth, growth.members.length, "holder"),
            columns: [
                { key: "name", title: "Held by", kind: "name", value: (row) => row.member,
                  cell: (row) => html("div", { class: "label" }, memberName(row), (row.inner ?? []).map((one) =>
                      html("div", { class: "below faint" }, `of which ${bytes(one.bytes)} in `, memberName(one)))) },
                minor(countColumn("blocks", "Blocks", (row) => row.blocks)),
                bytesColumn("bytes", "Bytes", (row) => row.bytes, growth.bytes),
            ],
        }),
    ];
}

/**
 * Leaks are far down the panel, and may be at another checkpoint of the process.
 * @param {Page} page
 * @param {Listed} chosen
 */
function leakNotice(page, chosen) {
    const judge = page.checkpoints.findLast(
        ({ judges_leaks, lost_blocks, process }) => judges_leaks && lost_blocks && process === chosen.process);
    return judge && html("p", { class: "notice warning leaked" },
        `${amount(judge.lost_bytes, judge.lost_blocks)} leaked${judge.doubtful ? " (doubtful)" : ""}`,
        judge === chosen ? [". ", button("Go to the leaks", () => part("lost").focus(), { class: "link" })]
            : [", at checkpoint ", checkpointLink(page, judge), "."]);
}

/** @param {Page} page */
export function holdersPanel(page) {
    return checkpointPanel(page, "what holds its blocks", (checkpoint, scan) => {
        const found = sentinels(page, checkpoint, scan);
        const isHeld = checkpoint.held_sentinels.length > 0;
        return [
            leakNotice(page, checkpoint), ...isHeld ? found : [],
            html("h3", {}, "What holds the most"),
            ...checkpoint.live_blocks ? [
                note("A row retains its own blocks, and all that would be lost without them."),
                ...drawHolders(page, checkpoint, scan),
            ] : [note("No block is live.")],
            ...drawGrowth(page, scan), ...roots(page, checkpoint, scan), ...isHeld ? [] : found,
            ...drawLost(page, checkpoint, scan.lost),
        ];
    });
}
