/* A tree of amounts, as a table whose rows open. Each level ends with a row for what it does not show, so a row's
 * amount is its own and those of the rows one level below it. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Amount, Level} from "heapsake/data/checkpoints.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, fill, html, keepingFocus } from "heapsake/base/dom.js";
import { count } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { IN_UNITS, without } from "heapsake/tabs/amounts.js";
import { quantity, shareBar } from "heapsake/widgets/table.js";

/** Deeper rows would leave no room for their text. */
const INDENTS_MAX = 14;
/** How many rows of the top level are shown at first, however small they are. */
const TOP_MIN = 5;
/** How many of a row's children are shown at first, and how many more at each click. */
const CHILDREN_MAX = 50;

/**
 * @template {Level} Row
 * @typedef {object} Tree
 * @property {string} name
 * @property {string} id Tells it from other trees of its name, such as another checkpoint's.
 * @property {string} [style] A class.
 * @property {[name: string, amount: string, meaning: string]} headings
 * @property {Row[]} rows In preorder.
 * @property {Amount} whole
 * @property {(row: Row) => {style?: string, label: Child[], site?: Child[]}} describe
 * @property {(row: Row | null, hidden: number) => Child[]} describeRest What is not shown below a row, or at the top.
 *     That includes some `hidden` children, which a button shows.
 * @property {number} [openShare] A row with less of the whole starts closed.
 * @property {number} [shownShare] One with less of its parent's amount starts among the rest.
 * @property {(row: Row) => boolean} [isMarked] Such a row starts in sight.
 */

/**
 * @template {Level} Row
 * @typedef {{row: Row | null, index: number, children: Branch<Row>[], leadsToMark: boolean,
 *     element?: HTMLElement}} Branch
 */

/**
 * @template {Level} Row
 * @param {Tree<Row>} tree
 * @returns {Branch<Row>} The one above the top level.
 */
function branchesOf({ rows, isMarked }) {
    /** @type {Branch<Row>[]} */
    const path = [{ row: null, index: -1, children: [], leadsToMark: false }];
    rows.forEach((row, index) => {
        /** @type {Branch<Row>} */
        const branch = { row, index, children: [], leadsToMark: false };
        path.length = row.depth + 1;
        path[row.depth].children.push(branch);
        path.push(branch);
        if (isMarked?.(row)) for (const above of path) above.leadsToMark = true;
    });
    return path[0];
}

/**
 * @param {number} depth
 * @param {Child} twisty
 * @param {{style?: string, label: Child[], site?: Child[]}} text
 */
function nameCell(depth, twisty, { style = "", label, site = [] }) {
    const name = html("div", { class: `branch ${style}` }, twisty || html("span", { class: "twisty" }),
        html("div", { class: "label" },
            depth > INDENTS_MAX && html("span", { class: "badge" }, `level ${depth}`), label));
    const line = html("div", { class: "limb" }, name, site.some(Boolean) && html("div", { class: "site" }, site));
    line.style.setProperty("--depth", `${Math.min(depth, INDENTS_MAX)}`);
    return html("td", { class: "is-name", "data-column": "name" }, line);
}

/**
 * @template {Level} Row
 * @param {Page} page
 * @param {Tree<Row>} tree
 */
export function treeTable(page, tree) {
    const { name, id, whole, openShare = 0, shownShare = 0 } = tree;
    const top = branchesOf(tree);
    const body = html("tbody");
    // The URL has the tree's id, and then each click in it: "t3" turned row 3, and "m3" showed more of its children.
    const stateKey = `open-${name.toLowerCase().replaceAll(" ", "-")}`;
    const [savedId, ...saved] = page.state.get(stateKey)?.split(" ") ?? [];
    let clicks = savedId === id ? saved : [];

    /** @param {string} click */
    function record(click) {
        const turnsBack = click[0] === "t" && clicks.includes(click);
        clicks = turnsBack ? clicks.filter((one) => one !== click) : [...clicks, click];
        page.remember({ [stateKey]: clicks.length ? [id, ...clicks].join(" ") : null });
        keepingFocus(draw);
    }

    /** @param {Branch<Row>} branch */
    function isOpen({ row, index, children }) {
        const atFirst = (row ?? whole).bytes >= whole.bytes * openShare || children.some((child) => child.leadsToMark);
        return atFirst !== clicks.includes(`t${index}`);
    }

    /** @param {Branch<Row>} branch */
    function shownChildren({ row: parent, index, children }) {
        const least = (parent ?? whole).bytes * shownShare;
        const notable = children.findLastIndex(({ row }) => (row ?? whole).bytes >= least) + 1;
        const shown = Math.max(parent ? 0 : TOP_MIN, Math.min(notable, CHILDREN_MAX))
            + CHILDREN_MAX * clicks.filter((click) => click === `m${index}`).length;
        return children.filter(({ leadsToMark }, i) => i < shown || leadsToMark || children.length === shown + 1);
    }

    /** @type {(cell: HTMLElement, amount: Amount, own?: number) => HTMLElement} */
    const rowElement = (cell, { blocks, bytes }, own) => html("tr", {}, cell,
        html("td", { class: "is-number is-minor", "data-column": "blocks" }, blocks > 0 && quantity(blocks, IN_UNITS)),
        html("td", { class: "is-number is-minor", "data-column": "own_bytes" }, !!own && quantity(own, IN_BYTES)),
        html("td", { class: "is-share", "data-column": "bytes" },
            blocks > 0 && [quantity(bytes, IN_BYTES), shareBar(bytes, whole.bytes)]));

    /**
     * A row is drawn once, so a stack that is open in it stays open.
     * @param {Branch<Row>} branch
     * @param {Row} row
     */
    function elementOf(branch, row) {
        if (!branch.element) {
            const twisty = (branch.children.length > 0 || row.blocks > row.own_blocks) && button("",
                () => record(`t${branch.index}`),
                { class: "twisty", "aria-label": "What is below it", "data-key": `${stateKey} t${branch.index}` });
            branch.element = rowElement(nameCell(row.depth, twisty, tree.describe(row)), row, row.own_bytes);
            if (tree.isMarked?.(row)) branch.element.setAttribute("aria-current", "true");
        }
        branch.element.querySelector("button.twisty")?.setAttribute("aria-expanded", `${isOpen(branch)}`);
        return branch.element;
    }

    /**
     * @param {Branch<Row>} parent
     * @param {Branch<Row>[]} shown
     */
    function restElements({ row, index, children }, shown) {
        const own = { blocks: row?.own_blocks ?? 0, bytes: row?.own_bytes ?? 0 };
        const rest = without(row ?? whole, [own, ...shown.flatMap((child) => child.row ?? [])]);
        const hidden = children.length - shown.length;
        const more = hidden > 0 && button(`Show ${count(Math.min(hidden, CHILDREN_MAX))}`, () => record(`m${index}`),
            { class: "link", "data-key": `${stateKey} m${index}` });
        return !rest.blocks && !hidden ? [] : [rowElement(nameCell((row?.depth ?? -1) + 1, null,
            { style: "is-rest", label: [...tree.describeRest(row, hidden), " ", more] }), rest)];
    }

    /**
     * @param {Branch<Row>} parent
     * @returns {HTMLElement[]}
     */
    function elementsBelow(parent) {
        const shown = shownChildren(parent);
        return [
            ...shown.flatMap((child) =>
                (child.row ? [elementOf(child, child.row), ...isOpen(child) ? elementsBelow(child) : []] : [])),
            ...restElements(parent, shown),
        ];
    }

    function draw() {
        fill(body, elementsBelow(top));
    }

    draw();
    const [nameTitle, amountTitle, meaning] = tree.headings;
    return html("div", { class: "table" }, html("table", { class: `tree ${tree.style ?? ""}`, "aria-label": name },
        html("thead", {}, html("tr", {},
            html("th", { scope: "col", class: "is-name" }, html("div", { class: "limb" },
                html("span", { class: "branch" }, nameTitle), " ", html("span", { class: "site" }, "Allocated by"))),
            html("th", { scope: "col", class: "is-number is-minor" }, "Blocks"),
            html("th", { scope: "col", class: "is-number is-minor", title: "The part that is the row's own blocks" },
                "Own"),
            html("th", { scope: "col", class: "is-share", title: meaning }, amountTitle))),
        body));
}
