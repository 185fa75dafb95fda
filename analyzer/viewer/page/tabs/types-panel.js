/* The types of the blocks at a checkpoint, and for each, what holds it and where it is allocated. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Amount, Scan, TypeDetail, TypeRow, Types} from "heapsake/data/checkpoints.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { button, fill, html, note } from "heapsake/base/dom.js";
import { bytes, capitalized, many, percent } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import {
    amountCells, bytesColumn, countColumn, minor, restLabel, typeKey, typeName, without,
} from "heapsake/tabs/amounts.js";
import { checkpointPanel, warning } from "heapsake/tabs/checkpoint-choice.js";
import { stackView } from "heapsake/widgets/stacks.js";
import { quantity, table } from "heapsake/widgets/table.js";

/** @type {(format: (size: number) => string) => (change: number) => string} */
const signed = (format) => (change) => `${change > 0 ? "+" : change < 0 ? "−" : ""}${format(Math.abs(change))}`;
const IN_CHANGE = { brief: signed(bytes), exact: signed(IN_BYTES.exact) };

/**
 * A list of the parts of a type's blocks, with an item for the rest.
 * @template {Amount} Part
 * @param {[title: string, noun: string]} words
 * @param {Amount & {count: number}} all
 * @param {Part[]} parts
 * @param {(part: Part) => Child | Child[]} describe
 */
function partList([title, noun], all, parts, describe) {
    /** @type {(size: number, label: Child | Child[]) => HTMLElement} */
    const item = (size, label) => html("li", {}, quantity(size, IN_BYTES), html("div", { class: "label" }, label));
    return parts.length > 0 && html("div", {}, html("h4", {}, title),
        html("ol", { class: "parts", "aria-label": title },
            parts.map((part) => item(part.bytes, describe(part))),
            all.count > parts.length && item(without(all, parts).bytes,
                html("span", { class: "faint" }, restLabel(all.count - parts.length, noun, true)))));
}

/**
 * How a type is known, the commonest way first.
 * @param {Types} types
 * @param {TypeRow} row
 */
function sourcesOf({ sources }, row) {
    return "sources" in row ? row.sources.map((blocks, i) => ({ ...sources[i], blocks })).filter(({ blocks }) => blocks)
        .sort((a, b) => b.blocks - a.blocks) : [];
}

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Scan} scan
 * @param {TypeRow & TypeDetail} row
 * @returns {Child[]}
 */
function typeDetail(page, { index }, { types }, row) {
    const { type, short_type } = row;
    return [
        type !== null && type !== short_type && html("p", { class: "code faint" }, type),
        partList(["Held by", "holder"], { ...row, count: row.holder_count }, row.holders,
            ({ member, container, under }) => [html("strong", { class: "code pointer" }, member),
                container && ` ${container}`, under && html("span", { class: "faint" }, ` under ${under}`)]),
        partList(["Allocated by", "line"], { ...row, count: row.line_count }, row.lines,
            (line) => stackView(page, line)),
        ...sourcesOf(types, row).map(({ meaning, blocks }) => note(`Known for ${many(blocks, "block")}: ${meaning}.`)),
        button("Show in Holders", () => page.set({ tab: "holders", type: typeKey(row), checkpoint: `${index}` })),
    ];
}

/**
 * A type's name and its main holder, which open into the rest.
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Scan} scan
 * @param {TypeRow} row
 */
function typeCell(page, checkpoint, scan, row) {
    if (!("lines" in row)) return html("div", { class: "below" }, typeName(row));
    const [main] = row.holders;
    const key = typeKey(row);
    const label = html("span", { class: "label" }, typeName(row), " ", main && main.bytes * 2 > row.bytes
        && html("span", { class: "faint held" }, `${row.holder_count > 1 ? "mostly " : ""}held by ${main.member}`));
    const body = html("div");
    const details = html("details", { class: "type" }, html("summary", {}, label), body);
    const fillBody = () => body.hasChildNodes() || fill(body, typeDetail(page, checkpoint, scan, row));
    details.open = page.state.get("type") === key && Boolean(fillBody());
    details.firstElementChild?.addEventListener("click", () => {
        fillBody();
        if (!details.open || page.state.get("type") === key) page.remember({ type: details.open ? null : key });
    });
    return details;
}

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Scan} scan
 * @returns {Column<TypeRow>[]}
 */
function typeColumns(page, checkpoint, scan) {
    const { types, since } = scan;
    /** @type {Column<TypeRow>} */
    const growth = {
        key: "growth", title: "Growth", meaning: `Its own bytes, less those at ${since}`, kind: "number",
        value: (row) => row.bytes - row.bytes_before, cell: (row) => quantity(row.bytes - row.bytes_before, IN_CHANGE),
    };
    return [
        { key: "name", title: "Type", kind: "name", value: (row) => row.short_type,
          cell: (row) => typeCell(page, checkpoint, scan, row) },
        { key: "source", title: "Known by", meaning: "The evidence for the type of most of its blocks", kind: "text",
          minor: true, value: (row) => sourcesOf(types, row)[0]?.title ?? "",
          cell(row) {
              const sources = sourcesOf(types, row);
              const title = sources.map(({ meaning, blocks }) => `${percent(blocks, row.blocks)}: ${meaning}`)
                  .join("\n");
              return sources.length > 0
                  && html("span", { class: "faint", title }, sources[0].title, sources.length > 1 && ", and more");
          } },
        minor(countColumn("blocks", "Blocks", (row) => row.blocks)),
        ...types.is_compared ? [growth] : [],
        { ...bytesColumn("retained_bytes", "Retains", (row) => row.retained_bytes),
          meaning: "Its blocks, and all that would be lost without them. Types can retain the same bytes." },
        bytesColumn("bytes", "Own bytes", (row) => row.bytes, checkpoint.live_bytes),
    ];
}

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Scan} scan
 * @param {string} search
 */
function typeTable(page, checkpoint, scan, search) {
    const { list, unlisted, bytes_before } = scan.types;
    const wanted = search.trim().toLowerCase();
    const live = { blocks: checkpoint.live_blocks, bytes: checkpoint.live_bytes };
    const rows = list.filter(({ type, short_type }) =>
        [type ?? "", short_type].some((name) => name.toLowerCase().includes(wanted)));
    /** @type {(name: Child[], amount: Amount, before: number) => Record<string, Child | Child[]>} */
    const sumRow = (name, amount, before) =>
        ({ name, ...amountCells(amount, live.bytes), growth: quantity(amount.bytes - before, IN_CHANGE) });
    /** @param {TypeRow[]} shown */
    function footer(shown) {
        const others = list.length + unlisted - shown.length;
        const before = shown.reduce((rest, row) => rest - row.bytes_before, bytes_before);
        return [
            ...others ? [sumRow(restLabel(others, "type", unlisted > 0), without(live, shown), before)] : [],
            sumRow(["All live blocks"], live, bytes_before),
        ];
    }
    return [
        !rows.length && note(`No ${unlisted ? "listed " : ""}type has "${search.trim()}" in its name.`),
        table(page, {
            name: "Types", rows, sort: "-bytes", limit: 25, footer, columns: typeColumns(page, checkpoint, scan),
            isCurrent: (row) => typeKey(row) === page.state.get("type"),
        }),
    ];
}

/** @param {Page} page */
export function typesPanel(page) {
    return checkpointPanel(page, "the types of its blocks", (checkpoint, scan) => {
        const { share, note: reason, list, is_compared } = scan.types;
        if (!list.length) return [note("No block is live.")];
        const hasTypes = list.some(({ type }) => type !== null);
        const host = html("section");
        const input = html("input", {
            type: "search", placeholder: "Search types", "aria-label": "Search types", spellcheck: "false",
            value: page.state.get("search-types"), "data-key": "search-types",
        });
        const draw = () => fill(host, typeTable(page, checkpoint, scan, hasTypes ? input.value : ""));
        input.addEventListener("input", () => {
            page.remember({ "search-types": input.value || null });
            draw();
        });
        return [
            html("div", { class: "tools" }, hasTypes && input,
                note(`${capitalized(share)}.`, is_compared && ` Growth is since checkpoint ${scan.since}.`)),
            reason ? warning(`Note: ${reason}.`)
                : !hasTypes && note("Types come from debug info: build the program with ", html("code", {}, "-g"), "."),
            draw(),
        ];
    });
}
