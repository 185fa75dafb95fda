/* Draws chains of pointers, from a root down to the blocks that it holds. */
/** @import {Chain, Chains, Origin, Step} from "heapsake/data.js" */
/** @import {Child} from "heapsake/dom.js" */
/** @import {Page} from "heapsake/page.js" */
import { html, note } from "heapsake/dom.js";
import { bytes, count, holderName, many } from "heapsake/format.js";
import { ownerClass, ownerSwatch, stackView } from "heapsake/widgets.js";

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
 * @param {Chain} chain
 * @param {Step} step
 */
function pointer({ root, steps }, step) {
    // A place in a stack or among registers means nothing to the reader.
    const hasOffset = step !== steps[0]
        || (step.pointer_offset > 0 && (root.kind === "global" || root.kind === "mapping"));
    return [
        step.skipped_before > 0 && `by way of ${many(step.skipped_before, "more block")}`,
        hasOffset && `pointer at +${step.pointer_offset}`,
        step.target_offset > 0 && `into +${step.target_offset}`,
    ].filter(Boolean).join(", ");
}

/**
 * @param {Page} page
 * @param {Chain} chain
 * @param {string} ending What the last block is.
 */
function drawChain(page, chain, ending) {
    return html("ol", { class: "chain" },
        html("li", {}, html("div", { class: "node holder" }, html("strong", {}, holderName(chain.root)),
            chain.other_roots.map((other) => html("span", { class: "faint" }, `and ${holderName(other)}`)))),
        chain.steps.map((step) => html("li", {},
            html("div", { class: "pointer" }, pointer(chain, step)),
            html("div", { class: `node block ${ownerClass(page, step.owner)}` },
                html("span", { class: "size" }, html("data", { value: step.size }, `${count(step.size)} B`),
                    step.repeats > 1 && ` × ${count(step.repeats)}`),
                ownerAndPhase(page, step), stackView(page, step),
                step === chain.steps.at(-1) && html("span", { class: "badge bad" }, ending)))));
}

/**
 * @param {Page} page
 * @param {Chains} chains
 * @param {string} ending
 * @returns {Child[]}
 */
export function drawChains(page, { chains, shapes }, ending) {
    return [
        ...chains.map((chain, i) => html("details", { class: "shape", open: i < CHAINS_OPEN },
            html("summary", {},
                `${many(chain.count, "chain")}${chain.count > 1 ? " of this shape" : ""} to ${bytes(chain.bytes)}`,
                html("span", { class: "faint" }, ` from ${holderName(chain.root)}`,
                    chain.longest > chain.shortest && `; the longest passes ${many(chain.longest, "block")}`)),
            drawChain(page, chain, ending))),
        shapes > chains.length && note(`Not shown: ${many(shapes - chains.length, "smaller shape")}. `,
            html("code", {}, "heapsake why --top 0"), " has them all."),
    ];
}
