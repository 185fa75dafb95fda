/* The checkpoints of all processes as one list. */
/** @import {Checkpoint, Run, Sentinel} from "heapsake/data.js" */

/** @typedef {Checkpoint & {index: number, label: string}} Listed */

/**
 * @param {Run} run
 * @returns {Listed[]} In order of time.
 */
export function listCheckpoints({ processes }) {
    return processes.flatMap(({ pid, checkpoints }) => {
        const repeated = new Set(checkpoints.filter((one) => one.occurrence > 1).map((one) => one.name));
        return checkpoints.map((checkpoint) => ({
            ...checkpoint,
            label: checkpoint.name + (repeated.has(checkpoint.name) ? `#${checkpoint.occurrence}` : "")
                + (processes.length > 1 ? ` (${pid})` : ""),
        }));
    }).sort((a, b) => a.time_ns - b.time_ns).map((checkpoint, index) => ({ ...checkpoint, index }));
}

/** @param {Sentinel} sentinel */
export function isHeld(sentinel) {
    return sentinel.live + sentinel.stack + sentinel.static + sentinel.mapping > 0;
}

/** @param {Checkpoint} checkpoint */
export function heldSentinels({ sentinels }) {
    return Object.entries(sentinels).filter(([, sentinel]) => isHeld(sentinel)).map(([name]) => name);
}

/**
 * The one to open with: the last that holds a sentinel, or else has leaks, or else the fullest.
 * @param {Listed[]} checkpoints Not empty.
 */
export function mostTelling(checkpoints) {
    return checkpoints.findLast((checkpoint) => heldSentinels(checkpoint).length)
        ?? checkpoints.findLast((checkpoint) => checkpoint.at_exit && checkpoint.lost?.blocks)
        ?? checkpoints.reduce((best, next) => (next.live_bytes >= best.live_bytes ? next : best));
}
