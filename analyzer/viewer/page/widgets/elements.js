/* The small elements that several tabs show: links, colour swatches and empty states. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {View} from "heapsake/data/documents.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, choice, emptyState, html } from "heapsake/base/dom.js";
import { FIGURES } from "heapsake/data/figures.js";
import { FILTER_TITLES } from "heapsake/state/url-state.js";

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
        class: "link", title: `Filter: ${FILTER_TITLES.get(key)} ${value}`, "data-key": `${key} ${value}`,
    });
}

/** @param {Page} page */
export function figureChoice(page) {
    return choice("Figure", FIGURES.map(({ key, title }) => [key, title]), page.figure.key,
        (figure) => page.set({ figure }));
}

/**
 * Replaces a panel when the chosen figure is 0, with buttons for another figure or to clear the filters.
 * @param {Page} page
 */
export function nothingToShow(page) {
    const others = FIGURES.filter(({ key }) => page.view.totals[key]);
    const filtered = page.view.filter.length > 0;
    if (others.length)
        return emptyState(html("p", {}, `${filtered ? "The selection" : "The run"} has no ${page.figure.noun}.`),
            others.map(({ key, noun }) => button(`Show ${noun}`, () => page.set({ figure: key }))));
    return emptyState(html("p", {}, filtered ? "No block matches these filters." : "The run allocated nothing."),
        filtered && button("Remove the filters", () => page.go(page.state.withoutFilters())));
}
