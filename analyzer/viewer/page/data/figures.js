/* The figures that the page can show. A new one is a row here, and a Key. */
/** @import {Key} from "heapsake/data/documents.js" */
import { bytes, count, many } from "heapsake/base/format.js";

/**
 * @typedef {object} Figure
 * @property {Key} key
 * @property {string} title
 * @property {string} noun
 * @property {string} meaning
 * @property {(value: number) => string} brief
 * @property {(value: number) => string} exact
 */

export const IN_BYTES = { brief: bytes, exact: (/** @type {number} */ n) => many(n, "byte") };
const IN_BLOCKS = { brief: count, exact: (/** @type {number} */ n) => many(n, "block") };

/** @type {Figure[]} */
export const FIGURES = [
    { key: "bytes_at_peak", title: "At peak", noun: "bytes at the peak", ...IN_BYTES,
      meaning: "Bytes that are live at the peak of the whole run" },
    { key: "allocated_bytes", title: "Allocated", noun: "allocated bytes", ...IN_BYTES,
      meaning: "All the bytes that were asked for, freed or not" },
    { key: "allocations", title: "Allocations", noun: "allocations", ...IN_BLOCKS,
      meaning: "Blocks that were allocated" },
    { key: "unfreed_bytes", title: "Unfreed", noun: "unfreed bytes", ...IN_BYTES,
      meaning: "Bytes that are live at the end. Unfreed is not leaked" },
    { key: "temporary", title: "Short-lived", noun: "short-lived blocks", ...IN_BLOCKS,
      meaning: "Blocks that were freed before their thread allocated another" },
];

/** @param {string | null} key An unknown key gives the first figure. */
export function figureOf(key) {
    return FIGURES.find((figure) => figure.key === key) ?? FIGURES[0];
}

/**
 * The figures that a view has, in the words that are true of it.
 * @param {object} facts
 * @param {boolean} facts.whenLive
 * @param {string | null} facts.process The label of the chosen one.
 * @param {boolean} facts.sampled
 * @param {boolean} facts.cutShort
 * @param {boolean} facts.capped
 * @returns {Figure[]}
 */
export function figuresFor({ whenLive, process, sampled, cutShort, capped }) {
    /** @type {Partial<Record<Key, Partial<Figure>>>} */
    const changes = {};
    if (whenLive)
        changes.bytes_at_peak = { title: "Live then", noun: "bytes that were live then",
            meaning: "Bytes that are live at the time in the Live filter" };
    else if (capped)
        changes.bytes_at_peak = { title: "At recent peak",
            meaning: `Bytes that are live at the peak of ${process ?? "the run"}, among the events that were kept` };
    else if (process) changes.bytes_at_peak = { meaning: `Bytes that are live at the peak of ${process}` };
    if (cutShort)
        changes.unfreed_bytes = { meaning: "Bytes that are live where the trace ends, with the program at work" };
    const figures = FIGURES.map((figure) => ({ ...figure, ...changes[figure.key] }));
    // A sample cannot tell whether a thread allocated another block in between.
    return !sampled ? figures : figures.filter(({ key }) => key !== "temporary")
        .map((figure) => ({ ...figure, exact: (value) => `about ${figure.exact(value)}, estimated from samples` }));
}
