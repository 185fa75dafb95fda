/* What takes the memory at a checkpoint: its types, the tree of what holds the most, and what has grown. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Checkpoint, Holder, Typed} from "heapsake/data/checkpoints.js" */
/** @import {Page} from "heapsake/state/page.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { button, html, note } from "heapsake/base/dom.js";
import { capitalized, count } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { ownerAndPhase } from "heapsake/tabs/holder-trees.js";
import { stackView } from "heapsake/widgets/stacks.js";
import { figureColumn, quantity, shareBar, table } from "heapsake/widgets/table.js";

/** A branch of the tree with less of the live bytes than this starts closed. */
const OPEN_SHARE = 0.02;

/** @type {<Row>(key: string, title: string, value: (row: Row) => number, whole?: number) => Column<Row>} */
export const bytesColumn = (key, title, value, whole) =>
    figureColumn({ key, title, ...IN_BYTES }, value, whole);

/** @type {<Row>(key: string, title: string, value: (row: Row) => number, meaning?: string) => Column<Row>} */
export const countColumn = (key, title, value, meaning) =>
    figureColumn({ key, title, meaning, brief: count, exact: count }, value);

/**
 * A type's short name. Its tooltip has the full one.
 * @param {Typed} typed
 */
export function typeName({ type, short_type }) {
    return html("span", { class: type === null ? "faint" : "code", title: type }, short_type);
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 * @returns {Child[]}
 */
export function drawTypes(page, { types, typed_blocks, typed_share, untyped_note, live_bytes }) {
    return !typed_blocks && !untyped_note ? [] : [
        html("h3", {}, "Types"),
        note(`${capitalized(typed_share)}.`, untyped_note && ` Note: ${untyped_note}.`),
        typed_blocks > 0 && table(page, {
            name: "Types", rows: types, sort: "-bytes", limit: 10,
            columns: [
                { key: "name", title: "Type", kind: "name", value: (row) => row.short_type, cell: typeName },
                countColumn("blocks", "Blocks", (row) => row.blocks),
                bytesColumn("retained_bytes", "Retains", (row) => row.retained_bytes),
                bytesColumn("bytes", "Own bytes", (row) => row.bytes, live_bytes),
            ],
        }),
    ];
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 * @returns {Child[]}
 */
export function drawGrowth(page, { difference }) {
    return !difference?.added.members.length ? [] : [
        html("h3", {}, `New since ${difference.from}`),
        table(page, {
            name: "Growth", rows: difference.added.members, sort: "-bytes", limit: 10,
            columns: [
                { key: "name", title: "Held by", kind: "name", value: (row) => row.member,
                  cell: (row) => [html("span", { class: "code" }, row.member),
                      row.container && html("span", { class: "faint", title: row.container }, ` ${row.container}`)] },
                countColumn("blocks", "Blocks", (row) => row.blocks),
                bytesColumn("bytes", "Bytes", (row) => row.bytes, difference.added.bytes),
            ],
        }),
    ];
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 */
function holderTree(page, { holders, live_bytes }) {
    const closed = new Set(holders.filter((entry) => entry.retained_bytes < live_bytes * OPEN_SHARE));

    function hideClosed() {
        let closedDepth = Infinity;
        holders.forEach((entry, i) => {
            rows[i].hidden = entry.depth > closedDepth;
            if (!rows[i].hidden) closedDepth = closed.has(entry) ? entry.depth : Infinity;
        });
    }

    /** @param {Holder} entry */
    function twisty(entry) {
        const element = button("", () => {
            if (!closed.delete(entry)) closed.add(entry);
            element.setAttribute("aria-expanded", `${!closed.has(entry)}`);
            hideClosed();
        }, { class: "twisty", "aria-expanded": `${!closed.has(entry)}`, "aria-label": "What it retains" });
        return element;
    }

    const rows = holders.map((entry, i) => {
        const line = html("div", { class: "branch" },
            holders[i + 1]?.depth > entry.depth ? twisty(entry) : html("span", { class: "twisty" }),
            entry.holder && html("strong", {}, entry.holder),
            entry.member && html("strong", { class: "code" }, entry.member),
            entry.title && html("span", { class: "own", title: entry.title }, entry.title),
            "stack" in entry && [ownerAndPhase(page, entry), stackView(page, entry)]);
        line.style.setProperty("--depth", `${entry.depth}`);
        return html("tr", {}, html("td", { class: "is-name" }, line),
            html("td", { class: "is-number" }, count(entry.retained_blocks)),
            html("td", { class: "is-share", "data-column": "retained_bytes" },
                quantity(entry.retained_bytes, IN_BYTES),
                shareBar(entry.retained_bytes, live_bytes)));
    });
    hideClosed();
    return html("div", { class: "table" }, html("table", { "aria-label": "What holds the most" },
        html("thead", {}, html("tr", {}, [["name", "Holder"], ["number", "Blocks"], ["share", "Retains"]].map(
            ([kind, title]) => html("th", { scope: "col", class: `is-${kind}` }, title)))),
        html("tbody", {}, rows)));
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 * @returns {Child[]}
 */
export function drawHolders(page, checkpoint) {
    const heading = html("h3", {}, "What holds the most");
    return checkpoint.holders.length
        ? [heading, note("What would be freed with each holder. Blocks that are alike are one row."),
            holderTree(page, checkpoint)]
        : [heading, note("No block is live.")];
}
