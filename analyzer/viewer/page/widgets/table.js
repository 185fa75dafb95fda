/* A sortable table that shows its first rows, and more on request. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Figure} from "heapsake/data/figures.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, fill, html, keepingFocus } from "heapsake/base/dom.js";
import { count, percent } from "heapsake/base/format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} [meaning]
 * @property {"name" | "text" | "number" | "share" | "actions"} kind A name column takes the spare width.
 * @property {boolean} [minor] A narrow window leaves it out, unless the rows are sorted by it.
 * @property {(row: Row) => number | string} [value] What it sorts by.
 * @property {(row: Row) => Child | Child[]} cell
 */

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

/**
 * @param {number} value
 * @param {Pick<Figure, "brief" | "exact">} unit
 */
export function quantity(value, unit) {
    return html("data", { value, title: unit.exact(value), class: value ? null : "faint" },
        unit.brief(value));
}

/**
 * @param {number} value
 * @param {number} whole
 */
export function shareBar(value, whole) {
    const bar = html("span");
    bar.style.width = `${whole ? Math.min(100, (100 * value) / whole) : 0}%`;
    return html("span", { class: "share" }, html("span", { class: "faint" }, percent(value, whole)),
        html("span", { class: "bar" }, bar));
}

/**
 * @template Row
 * @param {Omit<Figure, "key" | "noun" | "meaning"> & {key: string, meaning?: string}} figure
 * @param {(row: Row) => number} value
 * @param {number} [whole] With this, each row has a bar for its share of it.
 * @returns {Column<Row>}
 */
export function figureColumn(figure, value, whole) {
    const { key, title, meaning } = figure;
    return {
        key, title, meaning, value, kind: whole === undefined ? "number" : "share",
        cell: (row) => [quantity(value(row), figure), whole !== undefined && shareBar(value(row), whole)],
    };
}

/**
 * @template Row
 * @param {Page} page
 * @param {object} options
 * @param {string} options.name
 * @param {Row[]} options.rows
 * @param {Column<Row>[]} options.columns
 * @param {string} options.sort A column's key, after a minus for the largest first.
 * @param {number} [options.limit]
 * @param {(row: Row) => boolean} [options.isCurrent] That row is shown, whatever its place in the order.
 * @param {(shown: Row[]) => Record<string, Child | Child[]>[]} [options.footer] Rows for the end, as cells by key.
 */
export function table(page, { name, rows, columns, sort, limit = 50, isCurrent, footer }) {
    const host = html("div", { class: "table" });
    const [sortKey, rowsKey] = ["sort", "rows"].map((key) => `${key}-${name.toLowerCase().replaceAll(" ", "-")}`);
    const current = isCurrent && rows.find(isCurrent);
    /** @param {string | null} order */
    const columnOf = (order) => columns.find(({ key }) => key === order?.replace(/^-/, ""));
    let shown = Math.max(limit, Number.parseInt(page.state.get(rowsKey) ?? "", 10) || 0);
    const asked = page.state.get(sortKey);
    let order = asked && columnOf(asked) ? asked : sort;
    /** @type {(column: Column<Row>) => string} */
    const classOf = (column) => `is-${column.kind}${column.minor && column !== columnOf(order) ? " is-minor" : ""}`;
    const [head, body, foot, tally] = [html("tr"), html("tbody"), html("tfoot"), html("span")];
    const more = html("p", { class: "more" }, button("Show more", showMore, { "data-key": `more ${name}` }), tally);
    /** @type {Map<Row, HTMLTableRowElement>} A row is drawn once, so what is open in it stays open. */
    const drawn = new Map();

    /** @param {Column<Row>} column */
    function heading(column) {
        const { key, kind, title, meaning } = column;
        const sorted = column === columnOf(order);
        const descending = sorted ? order === key : kind === "number" || kind === "share";
        const resort = () => {
            order = descending ? `-${key}` : key;
            page.remember({ [sortKey]: order });
            keepingFocus(drawAll);
        };
        return html("th", {
            scope: "col", class: classOf(column), title: meaning,
            "aria-sort": sorted && (order === key ? "ascending" : "descending"),
        }, column.value ? button(title, resort, { "data-key": `${sortKey} ${key}` }) : title);
    }

    /** @param {Row} row */
    function rowElement(row) {
        const element = drawn.get(row) ?? html("tr", { "aria-current": row === current && "true" }, columns.map(
            (column) => html("td", { class: classOf(column), "data-column": column.key }, column.cell(row))));
        drawn.set(row, element);
        return element;
    }

    /** Leaves alone the rows that are in place already, and returns the first that was not. */
    function drawRows() {
        const first = firstRows(rows, shown, columnOf(order)?.value ?? (() => 0), order[0] === "-");
        if (current && !first.includes(current)) first.push(current);
        const [elements, present] = [first.map(rowElement), [...body.rows]];
        let kept = 0;
        while (kept < present.length && present[kept] === elements[kept]) kept++;
        for (const element of present.slice(kept)) element.remove();
        for (const element of elements.slice(kept)) body.append(element);
        fill(foot, (footer?.(first) ?? []).map((cells) => html("tr", {}, columns.map(
            (column) => html("td", { class: classOf(column), "data-column": column.key }, cells[column.key])))));
        tally.textContent = `${count(first.length)} of ${count(rows.length)} rows`;
        if (first.length === rows.length) more.remove();
        return elements.at(kept);
    }

    function showMore() {
        shown += Math.min(1000, Math.max(50, shown));
        page.remember({ [rowsKey]: `${shown}` });
        const next = drawRows();
        if (more.isConnected || !next) return;
        next.tabIndex = -1;
        next.focus({ preventScroll: true });
    }

    function drawAll() {
        fill(head, columns.map(heading));
        for (const { cells } of drawn.values())
            columns.forEach((column, i) => { cells[i].className = classOf(column); });
        drawRows();
    }

    fill(host, [html("table", { "aria-label": name }, html("thead", {}, head), body, foot), more]);
    drawAll();
    return host;
}
