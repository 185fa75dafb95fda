/* What `heapsake explain` finds, in its order and its words. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Explanation, Finding, Summary} from "heapsake/data/findings.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { emptyState, html, note } from "heapsake/base/dom.js";
import { many } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { warning } from "heapsake/tabs/checkpoint-choice.js";
import { findingLinks, residentLink } from "heapsake/tabs/finding-links.js";
import { stackView } from "heapsake/widgets/stacks.js";
import { quantity } from "heapsake/widgets/table.js";

/** @type {Record<string, string>} */
const LABELS = {
    type: "The type of the largest group of its blocks",
    path: "The pointers that lead to such a block. [·] is any element of a container",
    line: "The line of your code that made the call, and its callers. It opens into the whole stack",
    try: "What would lower the RSS",
    more: "A command that shows more",
};

/**
 * The analyzer puts commands between backquotes.
 * @param {string} text
 * @returns {Child[]}
 */
function withCommands(text) {
    return text.split(/`(heapsake [^`]*|--[^`]*)`/).map((piece, i) => (i % 2 ? html("code", {}, piece) : piece));
}

/**
 * @param {Page} page
 * @param {Summary} summary
 */
function drawSummary(page, { title, live_at_end, last_holders, peaks, rss, checkpoint_ns }) {
    return html("section", { class: "run-summary", "aria-label": "Summary" },
        html("p", { class: "code" }, html("strong", {}, title)),
        live_at_end && html("p", {}, html("strong", {}, `${live_at_end}.`)),
        last_holders.length > 0 && html("ul", {}, last_holders.map((text) => html("li", {}, text))),
        html("p", {}, `${peaks}.`),
        rss && html("p", {}, html("span", {}, `${rss}.`), " ", residentLink(page, checkpoint_ns)));
}

/**
 * @param {string} label
 * @param {Child | Child[]} content
 * @returns {Child[]}
 */
function detail(label, content) {
    return [html("dt", { title: LABELS[label] }, label), html("dd", { "data-label": label }, content)];
}

/**
 * @param {Page} page
 * @param {Finding} finding
 * @param {number} index
 */
function drawFinding(page, finding, index) {
    const { kind, process, type, path, line, site } = finding;
    const links = findingLinks(page, finding, `finding ${index}`);
    return html("article", { class: "finding", "data-kind": kind, "aria-label": `${kind} ${index + 1}` },
        html("h2", {}, html("span", { class: "kind" }, kind), " ",
            html("span", {}, finding.estimated && "about ", quantity(finding.bytes, IN_BYTES)),
            process && [" ", html("span", { class: "faint" }, `in ${process}`)]),
        html("div", {},
            html("p", { class: "sentence" }, `${finding.text}.`),
            html("dl", {},
                type && detail("type", html("span", { class: "code", title: type }, finding.short_type)),
                path.length > 0 && detail("path", path.flatMap((step) => [html("span", { class: "code" }, step), " "])),
                line && detail("line", site ? stackView(page, site) : html("span", { class: "code" }, line)),
                finding.advice.flatMap((text) => detail("try", text)),
                detail("more", html("code", {}, finding.command))),
            links.length > 0 && html("div", { class: "tools" }, links)));
}

/**
 * @param {Page} page
 * @param {Explanation | {error: string}} explanation
 * @returns {Child[]}
 */
export function findingsPanel(page, explanation) {
    if ("error" in explanation)
        return [emptyState(html("p", { role: "alert" }, `The findings are unknown: ${explanation.error}.`),
            note("They need a second reading of the trace. The other tabs still show it as it was. Run ",
                html("code", {}, page.source.served ? "heapsake view" : "heapsake report --html"), " again."))];
    const { summary, findings, left_out, notes, hints } = explanation;
    return [
        page.state.filters.length > 0 && note("The findings are of the whole run, whatever the filters."),
        explanation.has_grown && warning(
            "The trace has grown since the page was made. The findings cover more of the run than the other tabs do."),
        summary && drawSummary(page, summary),
        ...findings.map((finding, index) => drawFinding(page, finding, index)),
        !findings.length && html("p", { class: "no-findings" },
            summary ? `${explanation.if_none}.` : "The trace has no process, so there is nothing to explain."),
        left_out > 0 && note(`And ${many(left_out, "smaller finding")}; `, html("code", {}, "--top 0"), " shows all."),
        page.run.processes.length > 1
            && note("A time here counts from the start of its process, and one in the timeline from that of the run."),
        ...notes.map((text) => html("p", { class: "notice warning limit" }, withCommands(`Note: ${text}.`))),
        ...hints.map((text) => note(text)),
    ];
}
