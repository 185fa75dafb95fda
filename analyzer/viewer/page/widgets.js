/* The small pieces that several panels show: names that lead somewhere, stacks, and empty states. */
/** @import {Frame, Stack, View} from "heapsake/data.js" */
/** @import {Child} from "heapsake/dom.js" */
/** @import {Page} from "heapsake/page.js" */
import { button, choice, emptyState, html } from "heapsake/dom.js";
import { FIGURES, frameName, framePlace, isNameless, many, shortName, tellingFrame } from "heapsake/format.js";
import { FILTER_TITLES } from "heapsake/state.js";

const COLORS = 8;
const CALLERS_NAMED = 8;

/**
 * The class that colours an owner. One that the unfiltered timeline shows always has the same.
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
    return button(name, () => page.showRun([name]), { class: "link code", title: name });
}

/**
 * @param {Page} page
 * @param {number} fn
 */
export function functionFilters(page, fn) {
    const home = page.stacks.homes[fn];
    // No pattern matches an offset, so the filter would find nothing under such a function.
    if (!page.source.served || !home || isNameless(home)) return [];
    const pattern = `^${page.stacks.names[fn]}$`;
    return [["under", "Only under"], ["not-under", "Not under"], ["hide", "Hide"]].map(
        ([key, label]) => filterLink(page, key, pattern, label));
}

/**
 * @param {Page} page
 * @param {Frame} frame
 */
export function frameLine(page, frame) {
    return html("span", { class: "frame" }, functionLink(page, frameName(frame)),
        html("span", { class: "faint", title: frame.file || frame.module }, framePlace(frame)));
}

/**
 * A function and its nearest callers on one line. The body is built when the line is first opened:
 * a table may have thousands, each of thousands of frames.
 * @param {string[]} names The innermost first.
 * @param {string} place
 * @param {() => Child[]} body
 */
export function disclosure(names, place, body) {
    const callers = names.slice(1, 1 + CALLERS_NAMED).map((name) => `← ${shortName(name)}`).join(" ");
    const details = html("details", { class: "stack" }, html("summary", {}, html("span", { class: "frame" },
        html("span", { class: "code", title: names[0] }, shortName(names[0])),
        place && html("span", { class: "faint" }, place),
        html("span", { class: "faint code callers" }, callers))));
    details.addEventListener("toggle", () => details.append(html("div", {}, body())), { once: true });
    return details;
}

/**
 * One line for a stack, which opens into all of it.
 * @param {Page} page
 * @param {Stack} stack
 */
export function stackView(page, { frames, truncated }) {
    if (!frames.length) return html("span", { class: "faint" }, "(no stack)");
    const at = tellingFrame(frames);
    return disclosure(frames.slice(at).map(frameName), framePlace(frames[at]), () => [
        html("ol", {}, frames.map((frame) => html("li", {}, frameLine(page, frame))),
            truncated && html("li", { class: "faint" }, "(no more of the stack is known)")),
        button(`Show ${many(frames.length, "frame")} in the flame graph`,
            () => page.showRun(frames.map(frameName).reverse())),
    ]);
}

/** @param {Page} page */
export function figureChoice(page) {
    return choice("Figure", FIGURES.map(({ key, title }) => [key, title]), page.figure.key,
        (figure) => page.set({ figure }));
}

/**
 * What to show in place of a panel that has nothing of the chosen figure, with the ways out.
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
