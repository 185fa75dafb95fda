/* The types of what the analyzer says of a checkpoint; see analyzer/viewer/checkpoint_document.h. */
/** @import {Stack} from "heapsake/data/code.js" */

/**
 * @typedef {object} Checkpoint The summary that the run's document has.
 * @property {string} document The name of its Details.
 * @property {string} name
 * @property {number} occurrence
 * @property {string} label Its name, with #N if the name repeats.
 * @property {boolean} asked By `report --checkpoint`.
 * @property {boolean} judges_leaks What is lost at it has leaked.
 * @property {number} time_ns
 * @property {number} pause_ns
 * @property {number} live_blocks
 * @property {number} live_bytes
 * @property {number} lost_blocks
 * @property {number} lost_bytes
 * @property {number} unreachable_bytes
 * @property {number} [new_bytes]
 * @property {boolean} doubtful
 * @property {string | null} error Why it has only its totals.
 * @property {boolean} failed Its scan did, as against one that --max-size took out of the trace.
 * @property {string[]} held_sentinels
 */

/**
 * @typedef {{warnings: string[], scan?: Scan}} Details A checkpoint that failed has no scan.
 * @typedef {object} Scan
 * @property {string | null} since The label of the checkpoint before.
 * @property {Record<string, Root>} roots
 * @property {Record<string, Sentinel>} sentinels
 * @property {Holder[]} holders In preorder.
 * @property {number} unlisted_holders
 * @property {Amount & {count: number, members: (Member & {inner?: Member[]})[]}} [growth]
 * @property {Leaks} lost
 * @property {Types} types
 */

/**
 * @typedef {{blocks: number, bytes: number}} Amount
 * @typedef {Amount & {count: number}} Counted Some rows of a list, added up.
 * @typedef {Amount & {member: string, container: string | null}} Member
 * @typedef {{type: string | null, short_type: string}} Typed
 * @typedef {Stack & {owner: string, phase: string | null, inherited?: boolean}} Origin
 * @typedef {Amount & {depth: number, own_blocks: number, own_bytes: number}} Level A row of a tree. Its amount
 *     includes its own, and all that is below it.
 * @typedef {Level & {is_cut_below?: true, unlisted?: number, root?: string, member?: string, title?: string,
 *     type?: string, origin?: Origin, line?: Stack, line_bytes?: number,
 *     own_types?: [place: number, bytes: number][]}} Holder It has an origin, or else the line that allocated the
 *     most; and if there are other lines, that one's bytes. Its own blocks' types are places in the list of Types.
 * @typedef {Origin & Level & {role: "root" | "blocks" | "closing" | "skipped" | "note", pointer: string,
 *     title: string}} ChainRow Only a row of blocks has an origin.
 * @typedef {Amount & {tree: ChainRow[], left_out: string | null}} Chains
 * @typedef {Origin & Amount & {loss: string, loop: string[]}} Cycle
 * @typedef {"live" | "stack" | "static" | "mapping" | "residue"} Place
 * @typedef {Record<Place, number> & {summary: string, live_bytes: number, roots: Record<string, number>,
 *     advice: string | null, hits_outside_heap: string[], chains: Chains}} Sentinel
 * @typedef {{reachable_blocks: number, reachable_bytes: number, exclusive_blocks: number,
 *     exclusive_bytes: number}} Reach
 * @typedef {Reach & {lapsed: boolean, owners: Record<string, Reach>, phases: Record<string, Reach>}} Root
 * @typedef {{direct_blocks: number, direct_bytes: number, indirect_blocks: number,
 *     indirect_bytes: number}} Lost
 * @typedef {Amount & Lost & {summary: string, chains: Chains, cycles: Cycle[], all_cycles: Counted,
 *     sites: (Lost & Stack & Typed)[], site_count: number, all_exempted: Counted,
 *     exempted?: (Amount & Stack & {kind: "ignored" | "disabled" | "root_region"})[]}} Leaks
 * @typedef {{sources: number[], lines: (Amount & Stack)[], line_count: number,
 *     holders: (Member & {under?: string})[], holder_count: number}} TypeDetail
 * @typedef {Amount & Typed & {retained_bytes: number, bytes_before: number} & (TypeDetail | {})} TypeRow One that is
 *     listed only because it was larger before has no detail.
 * @typedef {{share: string, note: string | null, sources: {title: string, meaning: string}[], is_compared: boolean,
 *     bytes_before: number, list: TypeRow[], unlisted: number}} Types
 */

export {};
