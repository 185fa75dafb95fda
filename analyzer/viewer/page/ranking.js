/* Picks the rows that a table shows. */

/**
 * The first rows in some order, without sorting the rest. Rows that tie keep their order.
 * @template Row
 * @param {Iterable<Row>} rows
 * @param {number} limit
 * @param {(row: Row) => number | string} valueOf
 * @param {boolean} descending
 * @returns {Row[]}
 */
export function firstRows(rows, limit, valueOf, descending) {
    const sign = descending ? -1 : 1;
    /** @type {(a: number | string, b: number | string) => number} */
    const compare = (a, b) => (a < b ? -sign : a > b ? sign : 0);
    /** @type {{row: Row, value: number | string}[]} */
    let best = [];
    const trim = () => best.sort((a, b) => compare(a.value, b.value)).slice(0, limit);

    let bar = null;
    for (const row of rows) {
        const value = valueOf(row);
        if (bar !== null && compare(value, bar) >= 0) continue;
        if (best.push({ row, value }) < 2 * limit) continue;
        best = trim();
        bar = best[limit - 1].value;
    }
    return trim().map(({ row }) => row);
}

/**
 * @param {number} length
 * @param {(index: number) => unknown} wanted
 */
export function indexesWhere(length, wanted) {
    const indexes = [];
    for (let index = 0; index < length; index++) if (wanted(index)) indexes.push(index);
    return indexes;
}
