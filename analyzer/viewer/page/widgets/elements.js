/* The small elements that several tabs show: links, colour swatches, stacks and empty states. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Frame, Stack, View} from "heapsake/data/documents.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, choice, emptyState, html } from "heapsake/base/dom.js";
import { many } from "heapsake/base/format.js";
import { NO_STACK } from "heapsake/calls/stacks.js";
import { FIGURES } from "heapsake/data/figures.js";
import { FILTER_TITLES } from "heapsake/state/url-state.js";

const COLORS = 8;
const CALLERS_NAMED = 8;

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

/**
 * @param {Page} page
 * @param {string} name
 */
export function functionLink(page, name) {
    if (!page.stacks.numbers.has(name)) return html("span", { class: "code", title: name }, name);
    return button(page.stacks.shortName(name), () => page.showRun([name]), { class: "link code", title: name });
}

/**
 * @param {Page} page
 * @param {number} fn
 */
export function functionFilters(page, fn) {
    const home = page.stacks.homes[fn];
    // No pattern matches an offset, so the filter would find nothing under such a function.
    if (!page.source.served || !home || home.nameless) return [];
    const pattern = `^${page.stacks.names[fn]}$`;
    return [["under", "Only under"], ["not-under", "Not under"], ["hide", "Hide"]].map(
        ([key, label]) => filterLink(page, key, pattern, label));
}

/**
 * @param {Page} page
 * @param {Frame} frame
 */
export function frameLine(page, frame) {
    return html("span", { class: "frame" }, functionLink(page, frame.function),
        html("span", { class: "faint", title: frame.file || frame.module }, frame.place));
}

/**
 * A function and its nearest callers on one line. The body is built when the line is first opened:
 * a table may have thousands, each of thousands of frames.
 * @param {Page} page
 * @param {string[]} names The innermost first.
 * @param {string | null} place
 * @param {() => Child[]} body
 */
export function disclosure(page, names, place, body) {
    const callers = names.slice(1, 1 + CALLERS_NAMED).map((name) => `← ${page.stacks.bareName(name)}`).join(" ");
    const details = html("details", { class: "stack" }, html("summary", {}, html("span", { class: "frame" },
        html("span", { class: "code", title: names[0] }, page.stacks.bareName(names[0])),
        place && html("span", { class: "faint" }, place),
        html("span", { class: "faint code callers" }, callers))));
    details.addEventListener("toggle", () => details.append(html("div", {}, body())), { once: true });
    return details;
}

/**
 * One line for a stack, which opens into all of it.
 * @param {Page} page
 * @param {Stack} stack
 * @param {Uint8Array} [hidden]
 */
export function stackView(page, { stack, user_frame }, hidden) {
    const { frames, truncated } = page.stacks.expand(stack, hidden);
    if (!frames.length) return html("span", { class: "faint" }, page.stacks.names[NO_STACK]);
    const names = frames.map((frame) => frame.function);
    const { role, place } = frames[user_frame];
    const own = frames.slice(user_frame).filter((frame) => frame.role >= role);
    return disclosure(page, own.map((frame) => frame.function), place, () => [
        html("ol", {}, frames.map((frame) => html("li", {}, frameLine(page, frame))),
            truncated && html("li", { class: "faint" }, page.run.truncated_stack)),
        button(`Show ${many(frames.length, "frame")} in the flame graph`, () => page.showRun([...names].reverse())),
    ]);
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
