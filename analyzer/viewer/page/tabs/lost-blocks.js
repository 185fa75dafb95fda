/* The part of Holders about what no root leads to: cycles, lost structures, their sites, and exemptions. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Leaks} from "heapsake/data/checkpoints.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
import { html, note } from "heapsake/base/dom.js";
import { amount, capitalized } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { bytesColumn, countColumn, minor, restFooter, typeName } from "heapsake/tabs/amounts.js";
import { drawChains } from "heapsake/tabs/holder-trees.js";
import { stackView } from "heapsake/widgets/stacks.js";
import { quantity, table } from "heapsake/widgets/table.js";

const EXEMPTIONS = { ignored: "ignored block", disabled: "ignored scope", root_region: "root region" };

/**
 * @param {Page} page
 * @param {Leaks} lost
 */
function drawCycles(page, { cycles: rows, all_cycles: all }) {
    return rows.length > 0 && table(page, {
        name: "Cycles", rows, sort: "", limit: 3, footer: restFooter(all, rows.length, "cycle shape"),
        columns: [
            { key: "name", title: "Cycle", meaning: "Blocks that point at one another, and that no root leads to",
              kind: "name", cell: (cycle) => html("div", { class: "label cycle" }, html("strong", {}, cycle.loss),
                  html("div", { class: "code loop" }, cycle.loop.map((part) => html("span", {}, `${part} `))),
                  stackView(page, cycle)) },
            minor(countColumn("blocks", "Blocks", (cycle) => cycle.blocks)),
            bytesColumn("bytes", "Bytes", (cycle) => cycle.bytes, all.bytes),
        ],
    });
}

/**
 * @param {Page} page
 * @param {Leaks} lost
 */
function siteTable(page, lost) {
    const rows = lost.sites.map((site) => ({
        ...site, blocks: site.direct_blocks + site.indirect_blocks, bytes: site.direct_bytes + site.indirect_bytes,
    }));
    const rest = restFooter({ ...lost, count: lost.site_count }, rows.length, "site");
    /** @type {(shown: typeof rows, key: "direct_bytes" | "indirect_bytes") => HTMLElement} */
    const restOf = (shown, key) => quantity(shown.reduce((left, site) => left - site[key], lost[key]), IN_BYTES);
    return table(page, {
        name: "Leaks", rows, sort: "-bytes", limit: 10,
        footer: (shown) => rest(shown).map((cells) => ({
            ...cells, direct_bytes: restOf(shown, "direct_bytes"), indirect_bytes: restOf(shown, "indirect_bytes"),
        })),
        columns: [
            { key: "name", title: "Allocated by, and type", kind: "name", cell: (site) =>
                [stackView(page, site), site.type !== null && html("div", { class: "below" }, typeName(site))] },
            minor(countColumn("blocks", "Blocks", (site) => site.blocks)),
            { ...bytesColumn("direct_bytes", "Direct", (site) => site.direct_bytes),
              meaning: "The first blocks of lost structures" },
            { ...minor(bytesColumn("indirect_bytes", "Indirect", (site) => site.indirect_bytes)),
              meaning: "Lost blocks that other lost blocks lead to" },
            bytesColumn("bytes", "Both", (site) => site.bytes, lost.bytes),
        ],
    });
}

/**
 * @param {Page} page
 * @param {Leaks} lost
 * @returns {Child[]}
 */
function drawExempted(page, { exempted: rows, all_exempted: all }) {
    return !rows ? [] : [
        html("h3", {}, "Exempted"),
        note(`The program has said of ${amount(all.bytes, all.blocks)} that it is no leak.`),
        table(page, {
            name: "Exempted", rows, sort: "-bytes", limit: 10, footer: restFooter(all, rows.length, "site"),
            columns: [
                { key: "name", title: "Allocated by", kind: "name", cell: (row) => stackView(page, row) },
                { key: "kind", title: "How", kind: "text", cell: (row) => EXEMPTIONS[row.kind] },
                minor(countColumn("blocks", "Blocks", (row) => row.blocks)),
                bytesColumn("bytes", "Bytes", (row) => row.bytes, all.bytes),
            ],
        }),
    ];
}

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Leaks} lost
 * @returns {Child[]}
 */
export function drawLost(page, { judges_leaks, index }, lost) {
    return [
        html("h3", { id: "lost", tabindex: -1 }, judges_leaks ? "Leaks" : "Lost blocks"),
        html("p", { class: !lost.blocks && "note" }, `${capitalized(lost.summary)}.`),
        ...!lost.blocks ? [] : [
            drawCycles(page, lost), ...drawChains(page, { name: "Lost structures", id: `${index}` }, lost.chains),
            siteTable(page, lost),
        ],
        ...drawExempted(page, lost),
    ];
}
