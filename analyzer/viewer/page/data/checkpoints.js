/* The types of what the analyzer says of a checkpoint; see analyzer/viewer/checkpoint_document.c. */
/** @import {Stack} from "heapsake/data/code.js" */

/**
 * @typedef {Stack & {owner: string, phase: string | null, inherited?: boolean}} Origin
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

export {};
