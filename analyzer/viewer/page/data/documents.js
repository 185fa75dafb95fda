/* The types of the JSON that the analyzer gives the page; see analyzer/viewer/page.h.
 * docs/json.md explains the keys that `report --json` has too. */
/** @import {Format} from "heapsake/base/format.js" */

/**
 * @typedef {"bytes_at_peak" | "allocated_bytes" | "allocations" | "unfreed_bytes" | "temporary"} Key
 * @typedef {Record<Key, number>} Figures
 * @typedef {Figures & {name: string}} Group
 * @typedef {[key: string, value: string]} Filter
 * @typedef {{function: string, short_name?: string, bare_name?: string, nameless?: true, role: number,
 *     place: string | null, file: string, module: string}} Frame Its role is an enum code_role.
 * @typedef {{stack: number, user_frame: number}} Stack A node of the trie, and the frame that names it.
 * @typedef {Stack & {owner: string, phase: string | null, inherited?: boolean}} Origin
 */

/**
 * @typedef {Origin & {role: "root" | "blocks" | "closing" | "skipped" | "note", depth: number, pointer: string,
 *     title: string, is_end: boolean, blocks: number, bytes: number, has_owner_or_phase?: boolean}} ChainRow
 *     Only a row of blocks has an origin.
 * @typedef {{tree: ChainRow[], left_out: string | null}} Chains
 * @typedef {Origin & {loss: string, loop: string[]}} Cycle
 * @typedef {"live" | "stack" | "static" | "mapping" | "residue"} Place
 * @typedef {Chains & Record<Place, number> & {summary: string, held: boolean, live_bytes: number,
 *     roots: Record<string, number>, advice: string | null, hits_outside_heap: string[]}} Sentinel
 * @typedef {{reachable_blocks: number, reachable_bytes: number, exclusive_blocks: number,
 *     exclusive_bytes: number}} Reach
 * @typedef {Reach & {lapsed: boolean, owners: Record<string, Reach>, phases: Record<string, Reach>}} Root
 * @typedef {{blocks: number, bytes: number}} Amount
 * @typedef {{type: string | null, short_type: string}} Typed
 * @typedef {Amount & (Origin | {}) & {depth: number, retained_blocks: number, retained_bytes: number,
 *     holder: string | null, member: string | null, title: string | null}} Holder
 * @typedef {Amount & {members: (Amount & {member: string, container: string | null})[]}} Growth
 * @typedef {{direct_blocks: number, direct_bytes: number, indirect_blocks: number,
 *     indirect_bytes: number}} Lost
 * @typedef {Chains & Lost & {summary: string, blocks: number, bytes: number, cycles: Cycle[],
 *     sites: (Lost & Stack & Typed)[]}} Leaks
 */

/**
 * @typedef {object} Checkpoint
 * @property {string} label Its name, with #N if the name repeats.
 * @property {boolean} at_exit
 * @property {number} time_ns
 * @property {number} live_blocks
 * @property {number} live_bytes
 * @property {number} unreachable_bytes
 * @property {string | null} error
 * @property {string[]} warnings
 * @property {Record<string, Root>} roots
 * @property {Record<string, Sentinel>} sentinels
 * @property {boolean} asked By `report --checkpoint`.
 * @property {Holder[]} holders
 * @property {(Amount & Typed & {retained_bytes: number})[]} types
 * @property {number} typed_blocks
 * @property {string} typed_share
 * @property {string | null} untyped_note
 * @property {{from: string, added: Growth}} [difference]
 * @property {Leaks} [lost]
 */

/**
 * @typedef {object} Process
 * @property {number} pid
 * @property {string[]} command
 * @property {string} name
 * @property {string | null} sampling
 * @property {boolean} stacks
 * @property {string[]} warnings
 * @property {Record<string, {peak_bytes: number}>} owners
 * @property {{tid: number, name: string | null}[]} threads
 * @property {{path: string, occurrences: number, peak_bytes: number, retained_bytes: number,
 *     wall_ns: number}[]} phases
 * @property {Checkpoint[]} checkpoints
 */

/**
 * @typedef {object} Code
 * @property {Frame[]} locations
 * @property {number[][]} frames The locations of each machine frame, the innermost first.
 * @property {{parent: number[], frame: number[]}} stacks A trie, from the outermost frame inwards.
 */

/**
 * @typedef {Code & {complete: boolean, incomplete_reasons: string[], dropped_notes: string[],
 *     late_start: string | null, title: string,
 *     format: Format, truncated_stack: string, duration_ns: number, processes: Process[]}} Run
 * @typedef {{path: string | null, depth: number, pid: number, start_ns: number, end_ns: number,
 *     count: number}} Band
 * @typedef {{start_ns: number, end_ns: number, total_bytes: number[], selected_bytes: number[],
 *     rss_bytes: number[], owners: {name: string | null, bytes: number[]}[], phases: Band[]}} Timeline
 * @typedef {Record<Key | "stack" | "user_frame", number[]>} Sites
 */

/**
 * The blocks that some filters select.
 * @typedef {object} View
 * @property {Filter[]} filter
 * @property {{time_ns: number, bytes: number}} peak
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
