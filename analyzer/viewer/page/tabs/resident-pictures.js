/* The pictures of the RSS: its parts as a bar, the same at each checkpoint, and how full the heap's pages are. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Division, Occupancy, Part, Resident} from "heapsake/data/resident.js" */
import { hideTip, html, showTip } from "heapsake/base/dom.js";
import { bytes, duration, percent } from "heapsake/base/format.js";

const COLUMNS_MAX = 100;
const EIGHTHS = 8;

/**
 * @param {HTMLElement} element
 * @param {() => Child[]} content
 */
function withTip(element, content) {
    element.addEventListener("pointermove", (event) => showTip(content(), event.clientX, event.clientY));
    element.addEventListener("pointerleave", hideTip);
    return element;
}

/** @param {Part} part */
export function partSwatch({ key }) {
    return html("span", { class: "swatch", "data-part": key });
}

/**
 * @param {Part} part
 * @param {Resident} resident
 */
function segment({ key }, resident) {
    const element = html("span", { "data-part": key, "data-bytes": resident[key] });
    element.style.flexBasis = `${(100 * resident[key]) / resident.total_bytes}%`;
    return element;
}

/**
 * @param {Part} part
 * @param {Resident} resident
 */
function tipLine(part, resident) {
    return html("div", { class: "line" }, html("span", {}, partSwatch(part), part.title),
        html("span", {}, `${bytes(resident[part.key])} (${percent(resident[part.key], resident.total_bytes)})`));
}

/**
 * @param {Part[]} parts
 * @param {Division} division
 */
export function partsBar(parts, { resident, largest_parts }) {
    return html("div", { class: "rss-bar", role: "img", "aria-label": largest_parts },
        parts.filter(({ key }) => resident[key]).map((part) =>
            withTip(segment(part, resident), () => [tipLine(part, resident)])));
}

/**
 * Of many checkpoints, each column has the highest of some neighbours, or the chosen one.
 * @param {Division[]} divisions
 * @param {Division} chosen
 */
function thinned(divisions, chosen) {
    const step = Math.ceil(divisions.length / COLUMNS_MAX);
    return Array.from({ length: Math.ceil(divisions.length / step) }, (_, i) => {
        const group = divisions.slice(i * step, (i + 1) * step);
        return group.includes(chosen) ? chosen
            : group.reduce((best, next) => (next.resident.total_bytes > best.resident.total_bytes ? next : best));
    });
}

/**
 * A column for each checkpoint of one process. The keyboard has the list of checkpoints in its place.
 * @param {Part[]} parts
 * @param {Division[]} divisions
 * @param {Division} chosen
 * @param {(division: Division) => string} titleOf
 * @param {(division: Division) => void} choose
 */
export function partsOverTime(parts, divisions, chosen, titleOf, choose) {
    const shown = thinned(divisions, chosen);
    const highest = Math.max(...shown.map(({ resident }) => resident.total_bytes));
    const columns = shown.map((division) => {
        const { resident } = division;
        const present = parts.filter(({ key }) => resident[key]);
        const stack = html("span", {}, present.map((part) => segment(part, resident)));
        stack.style.height = `${(100 * resident.total_bytes) / highest}%`;
        const title = titleOf(division);
        const column = html("button", {
            type: "button", tabindex: -1, "aria-label": title, "aria-pressed": `${division === chosen}`,
        }, stack);
        column.addEventListener("click", () => choose(division));
        return withTip(column, () => [html("strong", {}, title), ...present.map((part) => tipLine(part, resident))]);
    });
    const [first, last] = [divisions[0], divisions[divisions.length - 1]].map(({ time_ns }) => duration(time_ns));
    return html("figure", { class: "rss-history" },
        html("div", { class: "scale faint" }, html("span", {}, bytes(highest)), html("span", {}, "0")),
        html("div", { class: "stacks", role: "group", "aria-label": "The RSS at each checkpoint" }, columns),
        html("figcaption", { class: "faint" }, `The RSS at each checkpoint, from ${first} to ${last}. `,
            shown.length < divisions.length && "Each column is the highest of several. ", "Click one to see it."));
}

/** @param {number} eighths Rounded up. */
export function fullness(eighths) {
    if (!eighths) return "wholly free";
    return eighths === 1 ? "up to 1/8 full" : eighths === EIGHTHS ? "over 7/8 full"
        : `${eighths - 1}/8 to ${eighths}/8 full`;
}

/** @param {Occupancy} occupancy */
export function pageMap({ cells }) {
    return html("div", { class: "page-map", role: "img", "aria-label": "How full the pages are, by address" },
        cells.map((eighths) => {
            const used = html("span", { "data-part": "live_bytes" });
            used.style.height = `${(100 * eighths) / EIGHTHS}%`;
            return withTip(html("span", { "data-eighths": eighths }, used),
                () => [`These pages are ${fullness(eighths)}${eighths ? " on average" : ""}`]);
        }));
}
