/* Draws the tree of what holds the most, and the tree of chains from the roots. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {ChainRow, Chains, Holder, Origin, Scan, Types} from "heapsake/data/checkpoints.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
import { button, html, note } from "heapsake/base/dom.js";
import { bytes as inBytes, many, percent } from "heapsake/base/format.js";
import { restLabel, topHint, typeKey, typeName } from "heapsake/tabs/amounts.js";
import { treeTable } from "heapsake/tabs/tree-table.js";
import { ownerSwatch } from "heapsake/widgets/elements.js";
import { stackView } from "heapsake/widgets/stacks.js";

/** A line that allocated this share of a row's bytes stands for them all. */
const NEARLY_ALL = 0.99;

/**
 * @param {Page} page
 * @param {Origin} origin
 */
function ownerAndPhase(page, { owner, phase, inherited }) {
    const hasOwner = owner !== "(none)";
    if (!hasOwner && phase === null && !inherited) return null;
    return html("span", { class: "origin" }, hasOwner && [ownerSwatch(page, owner), owner],
        html("span", { class: "faint" }, inherited ? " inherited" : phase !== null && ` in ${phase}`));
}

/**
 * @param {Page} page
 * @param {Holder} holder
 */
function describeHolder(page, { root, member, title, type, origin, line, line_bytes, own_blocks, own_bytes, bytes }) {
    const stack = origin ?? line;
    const allocated = own_blocks ? own_bytes : bytes;
    const share = line_bytes !== undefined && line_bytes < allocated * NEARLY_ALL && percent(line_bytes, allocated);
    return {
        label: [
            root && html("strong", { class: "root" }, root), " ",
            member && html("strong", { class: "code pointer" }, member), " ",
            title && html("span", { class: "title", title: type }, title), " ",
            origin && ownerAndPhase(page, origin),
        ],
        site: [stack && stackView(page, stack), share && html("span", { class: "faint part",
            title: `This line allocated ${share} of ${own_blocks ? "the row's own bytes" : "what the root retains"}, `
                + "and other lines the rest" }, `${share} by this line`)],
    };
}

/**
 * The rows that have own blocks of a type, with those blocks' bytes.
 * @param {Holder[]} holders
 * @param {number} place The type's, in the list of Types.
 * @returns {Map<Holder, number>}
 */
function rowsOfType(holders, place) {
    const marked = new Map();
    for (const row of holders)
        for (const [one, bytes] of row.own_types ?? [])
            if (one === place) marked.set(row, (marked.get(row) ?? 0) + bytes);
    return marked;
}

/**
 * How much of the chosen type the marked rows have.
 * @param {string} key
 * @param {Types} types
 * @param {Map<Holder, number>} marked
 * @returns {Child[]}
 */
function describeMarks(key, { list, unlisted }, marked) {
    const type = list.find((one) => typeKey(one) === key);
    const name = typeName(type ?? { type: key, short_type: key });
    if (type ? !type.blocks : !unlisted) return ["No row is marked: no live block has the type ", name, "."];
    if (!type || !("lines" in type))
        return ["No row is marked: ", name, " is not among the largest types.", topHint()];
    const bytes = [...marked.values()].reduce((sum, part) => sum + part, 0);
    const elsewhere = "in the rows for the rest, such as \"more holders\".";
    if (!marked.size) return [`No row is marked: the ${inBytes(type.bytes)} of `, name, ` is ${elsewhere}`];
    const rest = type.bytes - bytes;
    return [`${many(marked.size, "marked row")} ${marked.size > 1 ? "have" : "has"} `,
        `${rest ? `${inBytes(bytes)} of the` : "all"} ${inBytes(type.bytes)} of `, name, ".",
        rest > 0 && ` The other ${inBytes(rest)} is ${elsewhere}`];
}

/**
 * @param {Page} page
 * @param {Listed} checkpoint
 * @param {Scan} scan
 * @returns {Child[]}
 */
export function drawHolders(page, { index, live_blocks, live_bytes }, { holders, unlisted_holders, types }) {
    const key = page.state.get("type");
    const place = types.list.findIndex((type) => typeKey(type) === key);
    const marked = rowsOfType(holders, place);
    const notice = key && html("p", { class: "notice marks" }, describeMarks(key, types, marked), " ",
        button(marked.size ? "Unmark" : "Dismiss", () => page.set({ type: null }), { class: "link" }));
    return [notice, treeTable(page, {
        // Marks open rows, so a click that opened one without them would close it.
        name: "What holds the most", id: marked.size ? `${index}-${place}` : `${index}`,
        rows: holders, whole: { blocks: live_blocks, bytes: live_bytes },
        headings: ["Holder", "Retains", "The row's own blocks, and all that would be lost without them"],
        openShare: 0.05, shownShare: 0.025, isMarked: (row) => marked.has(row),
        describe(row) {
            const { label, site } = describeHolder(page, row);
            const bytes = marked.get(row) ?? row.own_bytes;
            return { site, label: [...label, bytes < row.own_bytes
                && html("span", { class: "faint" }, `(${inBytes(bytes)} of the marked type)`)] };
        },
        describeRest(row, hidden) {
            const unlisted = row ? row.unlisted ?? 0 : unlisted_holders;
            return row?.is_cut_below
                ? ["below the last level that this tree can have; ", html("code", {}, "heapsake why"), " goes further"]
                : restLabel(hidden + unlisted, "holder", !hidden);
        },
    })];
}

/**
 * @param {Page} page
 * @param {ChainRow} row
 * @param {string} ending
 */
function describeStep(page, row, ending) {
    const { role, pointer, title, own_blocks } = row;
    return {
        style: `is-${role}`,
        label: [
            pointer && html("strong", { class: "code pointer" }, pointer), pointer && " ",
            html(role === "root" ? "strong" : "span", { class: "title" }, title),
            ...role === "blocks" ? [" ", own_blocks > 0 && ending && html("span", { class: "badge bad" }, ending), " ",
                ownerAndPhase(page, row)] : [],
        ],
        site: [role === "blocks" && stackView(page, row)],
    };
}

/**
 * @param {Page} page
 * @param {{name: string, id: string, ending?: string}} options `ending` is a badge for the blocks that they lead to.
 * @param {Chains} chains
 * @returns {Child[]}
 */
export function drawChains(page, { name, id, ending = "" }, { tree, left_out, blocks, bytes }) {
    // A row for skipped steps leads to what the one step after it does.
    const rows = tree.map((row, i) =>
        (row.role === "skipped" ? { ...row, blocks: tree[i + 1].blocks, bytes: tree[i + 1].bytes } : row));
    return !rows.length ? [] : [
        treeTable(page, {
            name, id, style: "chain", rows, whole: { blocks, bytes },
            headings: ["Root, member and blocks", "Leads to", "The blocks in question, in this row and below it"],
            describe: (row) => describeStep(page, row, ending),
            describeRest: (_, hidden) => (hidden ? restLabel(hidden, "chain", false)
                : left_out ? ["other chains ", topHint()] : ["other ways through the same cycles"]),
        }),
        left_out && note(`${left_out}.`),
    ];
}
