/* The columns and the rows for the rest that the tables of Holders and Types share. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Amount, Counted, Typed} from "heapsake/data/checkpoints.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { html } from "heapsake/base/dom.js";
import { count, many } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { figureColumn, quantity, shareBar } from "heapsake/widgets/table.js";

export const IN_UNITS = { brief: count, exact: count };

/** @type {<Row>(key: string, title: string, value: (row: Row) => number, whole?: number) => Column<Row>} */
export const bytesColumn = (key, title, value, whole) =>
    figureColumn({ key, title, ...IN_BYTES }, value, whole);

/** @type {<Row>(key: string, title: string, value: (row: Row) => number, meaning?: string) => Column<Row>} */
export const countColumn = (key, title, value, meaning) =>
    figureColumn({ key, title, meaning, ...IN_UNITS }, value);

/** @type {<Row>(column: Column<Row>) => Column<Row>} */
export const minor = (column) => ({ ...column, minor: true });

/**
 * @param {Amount} whole
 * @param {Amount[]} parts
 * @returns {Amount}
 */
export function without({ blocks, bytes }, parts) {
    return parts.reduce((rest, part) => ({ blocks: rest.blocks - part.blocks, bytes: rest.bytes - part.bytes }),
        { blocks, bytes });
}

/** How to see what the analyzer has cut from a list. */
export function topHint() {
    return html("span", { class: "hint" }, html("code", {}, "--top 0"), " lists all");
}

/**
 * @param {number} number
 * @param {string} noun
 * @param {boolean} isCut Some of them are not in the page at all.
 * @returns {Child[]}
 */
export function restLabel(number, noun, isCut) {
    return [many(number, `more ${noun}`), " ", isCut && topHint()];
}

/**
 * @param {Amount} amount
 * @param {number} whole
 * @returns {Record<string, Child | Child[]>}
 */
export function amountCells({ blocks, bytes }, whole) {
    return { blocks: quantity(blocks, IN_UNITS), bytes: [quantity(bytes, IN_BYTES), shareBar(bytes, whole)] };
}

/**
 * The footer of a table with the columns name, blocks and bytes: a row for all that it does not show.
 * @param {Counted} all
 * @param {number} listed
 * @param {string} noun
 * @returns {(shown: Amount[]) => Record<string, Child | Child[]>[]}
 */
export function restFooter(all, listed, noun) {
    return (shown) => (shown.length >= all.count ? [] : [{
        name: restLabel(all.count - shown.length, noun, listed < all.count),
        ...amountCells(without(all, shown), all.bytes),
    }]);
}

/**
 * A type's short name. Its tooltip has the full one.
 * @param {Typed} typed
 */
export function typeName({ type, short_type }) {
    return html("span", { class: type === null ? "faint" : "code type-name", title: type }, short_type);
}

/**
 * What stands for a type in the URL.
 * @param {Typed} typed
 */
export function typeKey({ type, short_type }) {
    return type ?? short_type;
}
