/* Draws chains of pointers from a root. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Chain, Chains, Origin} from "heapsake/data/documents.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { html, note } from "heapsake/base/dom.js";
import { many } from "heapsake/base/format.js";
import { ownerClass, ownerSwatch, stackView } from "heapsake/widgets/elements.js";

const CHAINS_OPEN = 3;

/**
 * @param {Page} page
 * @param {Origin} origin
 */
export function ownerAndPhase(page, { owner, phase, inherited }) {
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
