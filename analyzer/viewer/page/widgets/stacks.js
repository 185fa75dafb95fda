/* Functions, frames and stacks, as links and as lines that open. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Stacks} from "heapsake/calls/stacks.js" */
/** @import {Frame, Stack} from "heapsake/data/code.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, html, note } from "heapsake/base/dom.js";
import { basename, count, many } from "heapsake/base/format.js";
import { NO_STACK, nameOf } from "heapsake/calls/stacks.js";

/**
 * The graph that links lead to. The page is one: its links open the tab Flame graph.
 * @typedef {{stacks: Stacks, canShowRun: (names: string[]) => boolean, showRun: (names: string[]) => void}} Target
 */

const CALLERS_NAMED = 8;

/**
 * A name in parts, so that a narrow place can cut its parameters first, then its scopes, and its own name last.
 * @param {Stacks} stacks
 * @param {string} name
 * @param {"short" | "bare"} length
 */
export function nameParts(stacks, name, length) {
    const frame = stacks.homeOf(name);
    const short = frame?.short_name ?? frame?.function ?? name;
    const bare = frame?.bare_name ?? short;
    const text = length === "short" ? short : bare;
    const own = bare.split("::").at(-1) ?? "";
    const start = [...text.matchAll(/^|::/g)].map((match) => match.index + match[0].length).find((at) =>
        (at > 0 || own === bare) && text.startsWith(own, at) && /^($|[(<]|::<)/.test(text.slice(at + own.length)));
    const end = start === undefined ? text.length : start + own.length;
    return { scope: text.slice(0, start ?? 0), own: text.slice(start, end), rest: text.slice(end),
        home: frame?.home ? ` (${frame.home})` : "" };
}

/** @param {Record<string, string>} parts Some of nameParts. */
export function partSpans(parts) {
    return Object.entries(parts).map(([part, words]) => words && html("span", { class: part }, words));
}

/**
 * @param {Stacks} stacks
 * @param {string} name
 * @param {"short" | "bare"} [length]
 */
function functionName(stacks, name, length = "short") {
    return html("span", { class: "name code", title: name }, partSpans(nameParts(stacks, name, length)));
}

/**
 * @param {Target} target
 * @param {string} name
 * @param {string[]} run What it zooms to. If the graph has nothing there, it is no link.
 */
export function functionLink(target, name, run = [name]) {
    const label = functionName(target.stacks, name);
    if (!target.canShowRun(run)) return label;
    return button(label, () => target.showRun(run), { class: "link function", "aria-label": label.textContent });
}

/**
 * A function's lines, as "net.c:12, 40", or else its module.
 * @param {Frame[]} frames The most important first.
 * @param {number} most How many lines to name.
 */
export function describePlaces(frames, most) {
    const lines = [...new Map(frames.filter(({ line }) => line).map((at) => [`${at.file}:${at.line}`, at])).values()];
    const named = lines.slice(0, most);
    const texts = [...new Set(named.map(({ file }) => file))].map((file) => `${basename(file)}:${
        named.filter((at) => at.file === file).map(({ line }) => line).sort((a, b) => a - b).join(", ")}`);
    return (texts.join("; ") || (frames[0]?.place ?? ""))
        + (lines.length > most ? ` and ${count(lines.length - most)} more` : "");
}

/**
 * @param {Page} page
 * @param {number} fn
 */
export function functionFilters(page, fn) {
    const frame = page.stacks.homes[fn];
    // No pattern matches an offset, so the filter would find nothing under such a function.
    if (!page.source.served || !frame || frame.nameless) return [];
    const title = `Filter by ${frame.home ? "every function named" : "the function"} ${frame.function}`;
    return [["under", "Only under"], ["not-under", "Not under"], ["hide", "Hide"]].map(([key, label]) => button(label,
        // A zoom that the filter leaves nothing of would be an empty graph.
        () => page.go((key === "under" && page.state.all("focus").includes(nameOf(frame))
            ? page.state : page.state.with({ focus: null })).withFilter(key, `^${frame.function}$`)),
        { class: "link", title, "data-key": `${key} ${nameOf(frame)}` }));
}

/** @param {Frame} frame */
function placeOf({ place, file, line, module, home }) {
    // A home has folders where the file's name is not enough.
    return place && html("span", { class: "faint place", title: line ? `${file}:${line}` : file || module },
        line > 0 && home?.includes("/") ? `${home}:${line}` : place);
}

/**
 * @param {Target} target
 * @param {Frame} frame
 */
export function frameLine(target, frame) {
    return html("span", { class: "frame placed" }, functionLink(target, nameOf(frame)), placeOf(frame));
}

/**
 * A function and its nearest callers on one line. The body is built when the line is first opened:
 * a table may have thousands, each of thousands of frames.
 * @param {Target} target
 * @param {string[]} names The innermost first.
 * @param {Child} place
 * @param {() => Child[]} body
 */
export function disclosure({ stacks }, names, place, body) {
    const here = place && stacks.homeOf(names[0])?.file;
    const callers = names.slice(1, 1 + CALLERS_NAMED).map((name) => {
        const frame = stacks.homeOf(name);
        // A namesake in the file that the line names already needs no home.
        return `← ${stacks.bareName(frame?.home && frame.file === here ? frame.function : name)}`;
    }).join(" ");
    const details = html("details", { class: "stack" },
        html("summary", {}, html("span", { class: place ? "frame placed" : "frame" },
            functionName(stacks, names[0], "bare"), place,
            html("span", { class: "faint code callers", title: callers }, callers))));
    details.addEventListener("toggle", () => details.append(html("div", {}, body())), { once: true });
    return details;
}

/**
 * One line for a stack, which opens into all of it.
 * @param {Target} target
 * @param {Stack} stack
 * @param {Uint8Array} [hidden]
 * @param {boolean} [onlyOwn] It stands for all the stacks that have the same frames of the user's, and shows no others.
 */
export function stackView(target, { stack, user_frame }, hidden, onlyOwn = false) {
    const { stacks } = target;
    const { frames: all, truncated } = stacks.expand(stack, hidden);
    if (!all.length) return html("span", { class: "faint" }, stacks.names[NO_STACK]);
    const user = all[user_frame];
    const own = all.slice(user_frame).filter((frame) => frame.role >= user.role);
    return disclosure(target, own.map(nameOf), placeOf(user), () => {
        const frames = (onlyOwn ? own : all).filter(({ folded }) => !(folded && stacks.folds[stack]));
        const run = frames.map(nameOf).reverse();
        return [
            html("ol", {},
                frames.map((frame) => html("li", { class: frame === user && "user" }, frameLine(target, frame))),
                truncated && html("li", { class: "faint" }, stacks.truncatedText)),
            !onlyOwn && frames.length < all.length
                && note(`${many(all.length - frames.length, "frame")} of the interpreter left out`),
            target.canShowRun(run)
                && button(`Show ${many(run.length, "frame")} in the flame graph`, () => target.showRun(run)),
        ];
    });
}
