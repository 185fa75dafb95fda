/* Draws the tree of chains from the roots, and the lost cycles. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {ChainRow, Chains, Cycle, Origin} from "heapsake/data/checkpoints.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { html, note } from "heapsake/base/dom.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { ownerSwatch } from "heapsake/widgets/elements.js";
import { stackView } from "heapsake/widgets/stacks.js";
import { quantity } from "heapsake/widgets/table.js";

/** Deeper rows would leave no room for their text. */
const DEPTH_MAX = 14;

/**
 * @param {Page} page
 * @param {Origin} origin
 */
export function ownerAndPhase(page, { owner, phase, inherited }) {
    if (owner === "(none)" && phase === null && !inherited) return false;
    return html("span", { class: "origin" }, ownerSwatch(page, owner), owner,
        html("span", { class: "faint" }, inherited ? " inherited" : phase !== null && ` in ${phase}`));
}

/**
 * @param {ChainRow} row
 * @param {string} ending
 */
function branchLine({ role, depth, pointer, title, is_end }, ending) {
    const line = html("div", { class: `branch is-${role}` },
        depth > 0 && role !== "note" && html("span", { class: "elbow" }),
        pointer && html("strong", { class: "code pointer" }, pointer),
        html(role === "root" ? "strong" : "span", { class: "title" }, title),
        is_end && ending && html("span", { class: "badge bad" }, ending));
    line.style.setProperty("--depth", `${Math.min(Math.max(depth - 1, 0), DEPTH_MAX)}`);
    return line;
}

/**
 * @param {Page} page
 * @param {Chains} chains
 * @param {string} [ending] A badge for the blocks that the chains lead to.
 * @returns {Child[]}
 */
export function drawChains(page, { tree, left_out }, ending = "") {
    const hasOwners = tree.some((row) => row.has_owner_or_phase);
    const headings = [["number", "Leads to"], ["name", "Root, member and blocks"],
        ...hasOwners ? [["text", "Owner"]] : [], ["site", "Allocated by"]];
    const rows = tree.map((row) => html("tr", {},
        html("td", { class: "is-number", "data-column": "bytes" }, row.blocks > 0 && quantity(row.bytes, IN_BYTES)),
        html("td", { class: "is-name", "data-column": "name" }, branchLine(row, ending)),
        hasOwners && html("td", { class: "is-text", "data-column": "owner" },
            row.role === "blocks" && ownerAndPhase(page, row)),
        html("td", { class: "is-site", "data-column": "site" }, row.role === "blocks" && stackView(page, row))));
    return [
        tree.length > 0 && html("div", { class: "table" }, html("table", { class: "chain", "aria-label": "Chain tree" },
            html("thead", {}, html("tr", {}, headings.map(
                ([kind, title]) => html("th", { scope: "col", class: `is-${kind}` }, title)))),
            html("tbody", {}, rows))),
        left_out && note(`${left_out}. `, html("code", {}, "heapsake why --top 0"), " has them all."),
    ];
}

/**
 * @param {Page} page
 * @param {Cycle[]} cycles
 * @returns {Child[]}
 */
export function drawCycles(page, cycles) {
    return cycles.map((cycle) => html("div", { class: "notice warning cycle" },
        html("strong", {}, cycle.loss),
        html("div", { class: "code loop" }, cycle.loop.map((part) => html("span", {}, `${part} `))),
        stackView(page, cycle)));
}
