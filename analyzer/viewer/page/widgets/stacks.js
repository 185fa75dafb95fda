/* Functions, frames and stacks, as links and as lines that open. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Frame, Stack} from "heapsake/data/code.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, html } from "heapsake/base/dom.js";
import { many } from "heapsake/base/format.js";
import { NO_STACK } from "heapsake/calls/stacks.js";
import { filterLink } from "heapsake/widgets/elements.js";

const CALLERS_NAMED = 8;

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
