/* The types of the JSON that the analyzer gives the page; see analyzer/viewer/page.h.
 * docs/json.md explains the keys that `report --json` has too. */
/** @import {Format} from "heapsake/base/format.js" */
/** @import {Checkpoint} from "heapsake/data/checkpoints.js" */
/** @import {Code} from "heapsake/data/code.js" */

/**
 * @typedef {"bytes_at_peak" | "allocated_bytes" | "allocations" | "unfreed_bytes" | "temporary"} Key
 * @typedef {Record<Key, number>} Figures
 * @typedef {Figures & {name: string}} Group
 * @typedef {[key: string, value: string]} Filter
 */

/**
 * @typedef {object} Process
 * @property {number} pid
 * @property {string} key What the process filter takes for this image alone.
 * @property {string[]} command
 * @property {string} name
 * @property {boolean} execs
 * @property {boolean} cut_short Its trace ends while it is at work.
 * @property {boolean} attached Its trace began while it ran.
 * @property {string | null} sampling
 * @property {boolean} stacks
 * @property {string[]} warnings
 * @property {Record<string, {peak_bytes: number}>} owners
 * @property {{tid: number, name: string | null}[]} threads
 * @property {{path: string, occurrences: number, peak_bytes: number, retained_bytes: number,
 *     wall_ns: number, unfinished: boolean}[]} phases
 * @property {Checkpoint[]} checkpoints
 */

/**
 * @typedef {Code & {complete: boolean, incomplete_reasons: string[], dropped_notes: string[],
 *     late_start: string | null, title: string, capped?: {until_ns: number, peak_bytes: number},
 *     format: Format, duration_ns: number, processes: Process[]}} Run
 * @typedef {{path: string | null, name: string | null, depth: number, pid: number, start_ns: number,
 *     end_ns: number, last_ns: number, count: number, unfinished: boolean}} Band
 * @typedef {{start_ns: number, end_ns: number, total_bytes: number[], selected_bytes: number[],
 *     rss_bytes: number[], owners: {name: string | null, bytes: number[]}[], phases: Band[],
 *     fullest?: {time_ns: number[], changes: number[]}}} Timeline
 * @typedef {Record<Key | "stack" | "user_frame", number[]>} Sites
 */

/**
 * The blocks that some filters select.
 * @typedef {object} View
 * @property {Filter[]} filter
 * @property {{time_ns: number, bytes: number}} peak
 * @property {string[]} [chosen_processes] Their keys, unless the filter takes them all.
 * @property {boolean} [when_live] Each bytes_at_peak is counted when the live filter's time begins instead.
 * @property {Figures} totals
 * @property {Sites} sites
 * @property {Group[]} phases
 * @property {Group[]} owners
 * @property {Group[]} threads
 * @property {Group[]} processes
 * @property {{min_bytes: number, max_bytes: number, allocations: number,
 *     allocated_bytes: number}[]} sizes
 * @property {number[]} hidden Locations to leave out of every stack.
 * @property {Timeline} timeline
 */

/** @typedef {{served: boolean, views: View[], left_out: number}} Views */

export {};
