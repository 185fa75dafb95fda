/* The search that the tabs about code share. It looks in functions' names, and in their files and lines. */
/** @import {Stacks} from "heapsake/calls/stacks.js" */
/** @import {Frame} from "heapsake/data/code.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { html } from "heapsake/base/dom.js";
import { nameOf } from "heapsake/calls/stacks.js";

/** @typedef {(frame: Frame) => boolean} Wanted */

/**
 * A file matches by its name, and by its folders only if the text has a slash. Else a short text would
 * find every file of a project whose folder has it. FILE:12 does not match line 120.
 * @param {string} text
 * @returns {Wanted | null}
 */
function parse(text) {
    const wanted = text.trim().toLowerCase();
    if (!wanted) return null;
    const hasLine = /:\d+$/.test(wanted);
    return (frame) => {
        const place = (wanted.includes("/") ? `${frame.file}:${frame.line}` : frame.place ?? "").toLowerCase();
        return (hasLine ? place.endsWith(wanted) : Boolean(frame.file) && place.includes(wanted))
            || [nameOf(frame), frame.short_name, frame.bare_name].some((name) => name?.toLowerCase().includes(wanted));
    };
}

/**
 * @param {Stacks} stacks
 * @param {Wanted} wanted
 * @returns {boolean[]} By function.
 */
export function matchingFunctions({ names, locations, functionAt, namesakes }, wanted) {
    const matches = names.map(() => false);
    locations.forEach((frame, at) => { matches[functionAt[at]] ||= wanted(frame); });
    for (const [shared, functions] of namesakes) matches[shared] = functions.some((fn) => matches[fn]);
    return matches;
}

/**
 * @param {Page} page
 * @param {(wanted: Wanted | null) => void} update Called at once, and at each change.
 */
export function searchBox(page, update) {
    const input = html("input", {
        type: "search", placeholder: "Search functions and files", "aria-label": "Search functions and files",
        value: page.state.get("search"), "data-key": "search", spellcheck: "false",
    });
    input.addEventListener("input", () => {
        page.remember({ search: input.value || null });
        update(parse(input.value));
    });
    update(parse(input.value));
    return input;
}
