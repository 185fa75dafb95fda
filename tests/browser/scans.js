/* What the cases of Holders and Types share. */

export const KIB = 1024;
/** The place of the checkpoint "after" of many_holders.c, which is its fullest. */
export const AFTER = 1;

export function sum(rows, key) {
    return rows.reduce((total, row) => total + row[key], 0);
}

/** The state that shows a checkpoint of a trace with one process. */
export function at(viewer, checkpoint, tab = "holders") {
    return { tab, checkpoint: `${viewer.process.checkpoints.findIndex(({ name }) => name === checkpoint)}` };
}

/** The rows at the end of a table, for the rest and the total. */
export function footer(viewer, name) {
    return viewer.rows(name, "tfoot");
}
