/* The types of what `explain` finds; see analyzer/viewer/findings_document.c. A `checkpoint_ns` is the time of one of
 * the page's checkpoints. */
/** @import {Span} from "heapsake/base/format.js" */
/** @import {Stack} from "heapsake/data/code.js" */
/** @import {Key} from "heapsake/data/documents.js" */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {number} bytes
 * @property {boolean} estimated
 * @property {string | null} process Null for the one that the summary is about.
 * @property {string} text
 * @property {string | null} type
 * @property {string | null} short_type
 * @property {string[]} path
 * @property {string | null} line
 * @property {string[]} advice
 * @property {string} command
 * @property {number} [checkpoint_ns]
 * @property {string | null} listed_type The name of its blocks' row in Types, at that checkpoint.
 * @property {string} [process_key] For the filter, if the run has several processes.
 * @property {Stack} [site]
 * @property {Key | null} [figure] One that its site has in its process.
 * @property {Span} [seen] When its blocks were live: a moment, or a checkpoint's pause.
 * @property {string | null} [phase]
 */

/**
 * @typedef {{title: string, live_at_end: string | null, last_holders: string[], peaks: string, rss: string | null,
 *     checkpoint_ns?: number}} Summary
 * @typedef {{summary?: Summary, findings: Finding[], left_out: number, if_none: string, notes: string[],
 *     hints: string[], has_grown: boolean}} Explanation
 */

export {};
