/* Draws who holds what at a checkpoint: chains of pointers from a root, and the dominator tree. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Chain, Chains, Checkpoint, Dominator, Origin} from "heapsake/data/documents.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, html, note } from "heapsake/base/dom.js";
import { amount, count, many } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { ownerClass, ownerSwatch, stackView } from "heapsake/widgets/elements.js";
import { quantity, shareBar } from "heapsake/widgets/table.js";

const CHAINS_OPEN = 3;
/** A branch of the dominator tree with less of the live bytes than this starts closed. */
const OPEN_SHARE = 0.02;

/**
 * @param {Page} page
 * @param {Origin} origin
 */
function ownerAndPhase(page, { owner, phase, inherited }) {
    return html("span", { class: "origin" }, ownerSwatch(page, owner), owner,
        html("span", { class: "faint" }, inherited ? " inherited" : phase !== null && ` in ${phase}`));
}

/**
 * @param {Page} page
 * @param {Chain} chain
 * @param {string} ending What the last block is.
 */
function drawChain(page, chain, ending) {
    return html("ol", { class: "chain" },
        html("li", {}, html("div", { class: "node holder" }, html("strong", {}, chain.root),
            chain.other_roots.map((other) => html("span", { class: "faint" }, `and ${other}`)))),
        chain.steps.map((step) => html("li", {},
            html("div", { class: "pointer" }, [
                step.skipped_before > 0 && `by way of ${many(step.skipped_before, "more block")}`,
                step.shows_offset && `pointer at +${step.pointer_offset}`,
            ].filter(Boolean).join(", ")),
            html("div", { class: `node block ${ownerClass(page, step.owner)}` },
                html("span", { class: "size" }, html("data", { value: step.size }, step.title)),
                ownerAndPhase(page, step), stackView(page, step),
                step === chain.steps.at(-1) && html("span", { class: "badge bad" }, ending)))));
}

/**
 * @param {Page} page
 * @param {Chains} chains
 * @param {string} ending
 * @returns {Child[]}
 */
export function drawChains(page, { chains, left_out }, ending) {
    return [
        ...chains.map((chain, i) => html("details", { class: "shape", open: i < CHAINS_OPEN },
            html("summary", {}, chain.title, html("span", { class: "faint" }, ` from ${chain.root}`)),
            drawChain(page, chain, ending))),
        left_out && note(`${left_out}. `, html("code", {}, "heapsake why --top 0"), " has them all."),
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
            entry.holder && html("strong", {}, entry.holder),
            entry.blocks > 0 && [html("span", { class: "own" }, amount(entry.bytes, entry.blocks)),
                ownerAndPhase(page, entry), stackView(page, entry)]);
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
