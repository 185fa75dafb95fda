/* The top of a checkpoint's dominator tree, as a table whose branches close. */
/** @import {Checkpoint, Dominator} from "heapsake/data.js" */
/** @import {Page} from "heapsake/page.js" */
import { ownerAndPhase } from "heapsake/chains.js";
import { button, html } from "heapsake/dom.js";
import { IN_BYTES, amount, count, holderName } from "heapsake/format.js";
import { quantity, shareBar } from "heapsake/table.js";
import { stackView } from "heapsake/widgets.js";

/** A smaller branch starts closed. */
const OPEN_SHARE = 0.02;

/**
 * @param {Page} page
 * @param {Dominator} entry
 */
function describe(page, entry) {
    if (!entry.blocks) return [html("strong", {}, holderName(entry.holder))];
    return [
        !entry.depth && html("strong", {}, holderName(entry.holder),
            entry.holder.kind !== "nothing" && html("span", { class: "faint" }, " and others")),
        html("span", { class: "own" }, amount(entry.bytes, entry.blocks)),
        ownerAndPhase(page, entry), stackView(page, entry),
    ];
}

/**
 * @param {Page} page
 * @param {Checkpoint} checkpoint
 */
export function drawDominators(page, { dominators, live_bytes }) {
    const closed = new Set(dominators.filter((entry) => entry.dominated_bytes < live_bytes * OPEN_SHARE));

    function hideClosed() {
        let closedDepth = Infinity;
        dominators.forEach((entry, i) => {
            rows[i].hidden = entry.depth > closedDepth;
            if (!rows[i].hidden) closedDepth = closed.has(entry) ? entry.depth : Infinity;
        });
    }

    /** @param {Dominator} entry */
    function twisty(entry) {
        const element = button("", () => {
            if (!closed.delete(entry)) closed.add(entry);
            element.setAttribute("aria-expanded", `${!closed.has(entry)}`);
            hideClosed();
        }, { class: "twisty", "aria-expanded": `${!closed.has(entry)}`, "aria-label": "What it dominates" });
        return element;
    }

    const rows = dominators.map((entry, i) => {
        const line = html("div", { class: "branch" },
            dominators[i + 1]?.depth > entry.depth ? twisty(entry) : html("span", { class: "twisty" }),
            describe(page, entry));
        line.style.setProperty("--depth", `${entry.depth}`);
        return html("tr", {}, html("td", { class: "is-name" }, line),
            html("td", { class: "is-number" }, count(entry.dominated_blocks)),
            html("td", { class: "is-share", "data-column": "dominated_bytes" },
                quantity(entry.dominated_bytes, IN_BYTES),
                shareBar(entry.dominated_bytes, live_bytes)));
    });
    hideClosed();
    return html("div", { class: "table" }, html("table", { "aria-label": "Dominator tree" },
        html("thead", {}, html("tr", {}, [["name", "Holder"], ["number", "Blocks"], ["share", "Dominates"]].map(
            ([kind, title]) => html("th", { scope: "col", class: `is-${kind}` }, title)))),
        html("tbody", {}, rows)));
}
