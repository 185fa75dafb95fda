/* The small elements that several tabs show: links, colour swatches and empty states. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {View} from "heapsake/data/documents.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, choice, emptyState, html } from "heapsake/base/dom.js";
import { FILTER_TITLES } from "heapsake/state/url-state.js";
import { picksBlocks } from "heapsake/state/view-source.js";

const COLORS = 8;

/**
 * The CSS class for an owner's colour. The owners in the unfiltered timeline keep theirs under any filter.
 * @param {Page} page
 * @param {string | null} name
 */
export function ownerClass(page, name) {
    /** @param {View} view */
    const names = (view) => view.timeline.owners.map((owner) => owner.name).filter((one) => one !== null);
    const [fixed, shown] = [names(page.source.whole), names(page.view)];
    if (name === null) return "series-other";
    if (fixed.includes(name)) return `series-${fixed.indexOf(name)}`;
    const spare = [...Array(COLORS).keys()].filter((color) => !shown.includes(fixed[color])).reverse();
    return `series-${spare[shown.filter((one) => !fixed.includes(one)).indexOf(name)] ?? "other"}`;
}

/**
 * @param {Page} page
 * @param {string | null} name
 */
export function ownerSwatch(page, name) {
    return html("span", { class: `swatch ${ownerClass(page, name)}` });
}

/**
 * A label that applies a filter, or plain text if this page has no view for it.
 * @param {Page} page
 * @param {string} key
 * @param {string} value
 * @param {Child | Child[]} label
 */
export function filterLink(page, key, value, label = value) {
    if (!page.canFilter(key, value)) return html("span", {}, label);
    return button(label, () => page.filter(key, value), {
        class: "link", title: `Filter: ${FILTER_TITLES.get(key)} ${page.label(key, value)}`,
        "data-key": `${key} ${value}`,
    });
}

/** @param {Page} page */
export function figureChoice(page) {
    return choice("Figure", page.figures.map(({ key, title }) => [key, title]), page.figure.key,
        (figure) => page.set({ figure }));
}

/**
 * What can truly be said of processes whose trace has no block.
 * @param {Page} page
 */
function whyNoBlock({ run, processes, sampled, scope }) {
    const who = scope ?? "The run";
    if (!run.complete)
        return `The trace is cut or incomplete, and has no block${scope ? ` of ${scope}` : ""}. `
            + "What the program allocated is unknown.";
    if (sampled) return "No block was sampled. Record with a smaller --sample, or with none, to see what is allocated.";
    if (run.dropped_notes.length) return `${who} has no block in the part that the trace has kept.`;
    return processes.some(({ attached }) => attached)
        ? `${who} allocated nothing while it was traced.` : `${who} allocated nothing.`;
}

/**
 * Replaces a panel when the chosen figure is 0, with buttons for another figure or to clear the filters.
 * @param {Page} page
 */
export function nothingToShow(page) {
    const { view, sampled } = page;
    const others = page.figures.filter(({ key }) => view.totals[key]);
    const filtered = view.filter.length > 0;
    if (others.length)
        return emptyState(html("p", {}, `${filtered ? "The selection" : "The run"} has no ${page.figure.noun}`,
            sampled ? " among its samples." : "."),
        others.map(({ key, noun }) => button(`Show ${noun}`, () => page.set({ figure: key }))));
    return emptyState(html("p", {},
        picksBlocks(view) ? `No ${sampled ? "sampled " : ""}block matches these filters.` : whyNoBlock(page)),
    filtered && button("Remove the filters", () => page.go(page.state.withoutFilters())));
}
