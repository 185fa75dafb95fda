/* The shapes of what the analyzer gives the page. docs/json.md explains the parts that are also in
 * `report --json`. */

/**
 * @typedef {"bytes_at_peak" | "allocated_bytes" | "allocations" | "unfreed_bytes" | "temporary"} Key
 * @typedef {Record<Key, number>} Figures
 * @typedef {Figures & {name: string}} Group
 * @typedef {[key: string, value: string]} Filter
 * @typedef {{function: string, file: string, line: number, module: string}} Frame
 * @typedef {{frames: Frame[], truncated: boolean}} Stack The innermost frame is first.
 * @typedef {Stack & {owner: string, phase: string | null, inherited?: boolean}} Origin
 * @typedef {Partial<Stack> & {kind: string, name: string | null, module?: string, tid?: number}} Holder
 */

/**
 * @typedef {Origin & {size: number, pointer_offset: number, target_offset: number, repeats: number,
 *     skipped_before: number}} Step
 * @typedef {{count: number, bytes: number, hits: number, shortest: number, longest: number,
 *     root: Holder, other_roots: Holder[], steps: Step[]}} Chain
 * @typedef {{shapes: number, chains: Chain[]}} Chains
 * @typedef {"live" | "stack" | "static" | "mapping" | "residue"} Place
 * @typedef {Chains & Record<Place, number> & {live_bytes: number, unreachable: number,
 *     roots: Record<string, number>, advice: string | null,
 *     hits: {place: Place, count: number, holder?: Holder}[]}} Sentinel
 * @typedef {{reachable_blocks: number, reachable_bytes: number, exclusive_blocks: number,
 *     exclusive_bytes: number}} Reach
 * @typedef {Reach & {owners: Record<string, Reach>, phases: Record<string, Reach>}} Root
 * @typedef {Origin & {depth: number, dominated_blocks: number, dominated_bytes: number,
 *     blocks: number, bytes: number, holder: Holder}} Dominator No origin if `blocks` is 0.
 * @typedef {{direct_blocks: number, direct_bytes: number, indirect_blocks: number,
 *     indirect_bytes: number}} Lost
 * @typedef {Chains & Lost & {blocks: number, bytes: number, sites: (Lost & Stack)[]}} Leaks
 */

/**
 * @typedef {object} Checkpoint
 * @property {string} name
 * @property {number} occurrence
 * @property {boolean} at_exit
 * @property {number} time_ns
 * @property {number} live_blocks
 * @property {number} live_bytes
 * @property {number} unreachable_bytes
 * @property {boolean} doubtful
 * @property {string | null} error
 * @property {number} unread_bytes
 * @property {number} unread_live_bytes
 * @property {{tid: number, name: string | null, stopped: boolean}[]} threads
 * @property {Record<string, Root>} roots
 * @property {Record<string, Sentinel>} sentinels
 * @property {Dominator[]} dominators
 * @property {Leaks} [lost]
 */

/**
 * @typedef {object} Process
 * @property {number} pid
 * @property {string[]} command
 * @property {string} name
 * @property {boolean} estimated
 * @property {boolean} stacks
 * @property {string[]} warnings
 * @property {{peak_bytes: number, peak_rss_bytes: number}} totals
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
 * @typedef {Code & {complete: boolean, incomplete_reasons: string[], title: string,
 *     duration_ns: number, processes: Process[]}} Run
 * @typedef {{path: string | null, depth: number, pid: number, start_ns: number, end_ns: number,
 *     count: number}} Band
 * @typedef {{start_ns: number, end_ns: number, total_bytes: number[], selected_bytes: number[],
 *     rss_bytes: number[], owners: {name: string | null, bytes: number[]}[], phases: Band[]}} Timeline
 * @typedef {Record<Key | "stack", number[]>} Sites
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

/** @returns {{run: Run, views: Views}} */
export function readEmbedded() {
    /** @param {string} id */
    const take = (id) => {
        const script = document.getElementById(id);
        // The text can be tens of megabytes, and is needed once.
        script?.remove();
        return JSON.parse(script?.textContent ?? "");
    };
    return { run: take("run"), views: take("views") };
}
