/* The types of what the tab Changes compares; see analyzer/viewer/changes_document.c. */
/** @import {Code} from "heapsake/data/code.js" */
/** @import {Key} from "heapsake/data/documents.js" */

/**
 * The checkpoints of one process or, if it was sampled, its marks.
 * @typedef {object} Series
 * @property {string} process Its key.
 * @property {boolean} is_main
 * @property {string | null} sampling
 * @property {number} left_out How many more the process took.
 * @property {{label: string, time_ns: number, is_edge: boolean, end: number}[]} moments What is live at one is the
 *     sum of the changes before its `end`. An edge is before the program's work, or after it.
 * @property {{stack: number[], user_frame: number[]}} sites
 * @property {{site: number[], bytes: number[], blocks: number[]}} changes
 */

/**
 * The main process of one trace.
 * @typedef {{path: string, process: string, processes: number, sampled: boolean, stacks: boolean,
 *     sites: Record<Key, number[]>}} Side
 */

/**
 * Two traces, with their sites matched as `heapsake compare` matches them.
 * @typedef {object} Traces
 * @property {[base: Side, own: Side]} sides
 * @property {{stack: number[], user_frame: number[], in_base: number[]}} sites A stack is the base's only if the
 *     page's own trace lacks the site.
 * @property {Code} base_code
 * @property {[module: string, name: string][]} unnamed The function that a module's frames with no name count as.
 * @property {string[]} doubts
 * @property {string[]} weaknesses
 */

/** @typedef {{series: Series[], traces?: Traces, empty_trace?: string}} Changes */

export {};
