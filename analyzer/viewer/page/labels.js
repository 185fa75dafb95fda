/* Names for the threads and processes, which a view knows only by number. */
/** @import {Run} from "heapsake/data.js" */

/** Stands for the thread of the blocks that a forked child inherits. No filter takes it. */
export const NO_THREAD = "0";

/** @param {{id: number, name: string | null}[]} named */
function labeller(named) {
    const names = new Map(named.map(({ id, name }) => [`${id}`, name]));
    return (/** @type {string} */ id) => (names.get(id) ? `${names.get(id)} (${id})` : id);
}

/** @param {Run} run */
export function threadLabeller({ processes }) {
    const label = labeller(processes.flatMap(({ threads }) => threads).map(({ tid, name }) => ({ id: tid, name })));
    return (/** @type {string} */ tid) => (tid === NO_THREAD ? "(inherited)" : label(tid));
}

/** @param {Run} run */
export function processLabeller({ processes }) {
    return labeller(processes.map(({ pid, name }) => ({ id: pid, name })));
}
