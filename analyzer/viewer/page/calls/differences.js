/* Makes call sites with a figure before and after, from two moments of a run or from two traces. */
/** @import {Series, Traces} from "heapsake/data/changes.js" */
/** @import {Code, Frame, SiteColumns} from "heapsake/data/code.js" */
/** @import {Key} from "heapsake/data/documents.js" */
import { Analysis } from "heapsake/calls/analysis.js";
import { Stacks, TRUNCATED } from "heapsake/calls/stacks.js";

/**
 * Adds these figures to `before` and `after`. The first three are of a whole node of the call tree, and go to one
 * of its sites. So bytes that only move between the lines of one function are no change in the graph.
 *
 *     grown    what it gained, or 0        changed  what it gained or lost
 *     larger   the more of the two         moved    what the site itself gained or lost
 *
 * @param {Stacks} stacks
 * @param {SiteColumns} given
 */
function differenceOf(stacks, given) {
    const kept = [...given.stack.keys()].filter((site) => given.before[site] || given.after[site]);
    const sites = /** @type {SiteColumns} */ (Object.fromEntries(
        Object.entries(given).map(([key, values]) => [key, kept.map((site) => values[site])])));
    const analysis = new Analysis(stacks, { sites, hidden: [] });
    const [before, after] = ["before", "after"].map((key) => analysis.weights(key).self);
    const nodes = [...analysis.tree.nodeOfSite];
    const lastSite = new Map(nodes.map((node, site) => [node, site]));
    /** @param {(was: number, is: number) => number} figure */
    const ofNodes = (figure) =>
        nodes.map((node, site) => (lastSite.get(node) === site ? figure(before[node], after[node]) : 0));
    sites.grown = ofNodes((was, is) => Math.max(0, is - was));
    sites.changed = ofNodes((was, is) => Math.abs(is - was));
    sites.larger = ofNodes(Math.max);
    sites.moved = sites.after.map((is, site) => Math.abs(is - sites.before[site]));
    return analysis;
}

/**
 * @param {Series} series
 * @param {number} moment
 * @param {"bytes" | "blocks"} unit
 */
function liveAt({ sites, changes, moments }, moment, unit) {
    const live = sites.stack.map(() => 0);
    for (let i = 0; i < moments[moment].end; i++) live[changes.site[i]] += changes[unit][i];
    return live;
}

/**
 * Its sites have `blocks` too: how many more there are after.
 * @param {Stacks} stacks
 * @param {Series} series
 * @param {number} from
 * @param {number} to
 */
export function betweenMoments(stacks, series, from, to) {
    const earlier = liveAt(series, from, "blocks");
    return differenceOf(stacks, {
        ...series.sites, before: liveAt(series, from, "bytes"), after: liveAt(series, to, "bytes"),
        blocks: liveAt(series, to, "blocks").map((blocks, site) => blocks - earlier[site]),
    });
}

/**
 * The base's stacks come after the page's own.
 * @param {Code} own
 * @param {number} stack
 */
function renumbered(own, stack) {
    return stack > TRUNCATED ? stack + own.stacks.parent.length : stack;
}

/**
 * The stacks of both traces. A function is known by its name alone, since a rebuild can move its file.
 * @param {Code} own
 * @param {Traces} traces
 */
export function joinStacks(own, { base_code: base, unnamed }) {
    const names = new Map(unnamed);
    /** @type {(frame: Frame) => Frame} */
    const byName = (frame) => (frame.nameless
        ? { ...frame, function: names.get(frame.module) ?? frame.function } : { ...frame, home: undefined });
    /** @param {Code} code */
    const folds = ({ stacks }) => stacks.parent.map((_, stack) => stacks.folds[stack] ?? 0);
    return new Stacks({
        truncated_stack: own.truncated_stack,
        locations: own.locations.concat(base.locations).map(byName),
        frames: own.frames.concat(base.frames.map((list) => list.map((at) => at + own.locations.length))),
        stacks: {
            parent: own.stacks.parent.concat(base.stacks.parent.map((stack) => renumbered(own, stack))),
            frame: own.stacks.frame.concat(base.stacks.frame.map((frame) => frame + own.frames.length)),
            folds: folds(own).concat(folds(base)),
        },
    });
}

/**
 * @param {Stacks} joined
 * @param {Code} own
 * @param {Traces} traces
 * @param {Key} key
 */
export function betweenTraces(joined, own, { sites, sides }, key) {
    return differenceOf(joined, {
        stack: sites.stack.map((stack, site) => (sites.in_base[site] ? renumbered(own, stack) : stack)),
        user_frame: sites.user_frame, before: sides[0].sites[key], after: sides[1].sites[key],
    });
}
