/* Links from a finding to the places in the page that show it. Each leads to a panel that has something, and drops
 * the user's filters, which the finding does not follow. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Key} from "heapsake/data/documents.js" */
/** @import {Finding} from "heapsake/data/findings.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button } from "heapsake/base/dom.js";
import { duration, spellTime } from "heapsake/base/format.js";
import { nameOf } from "heapsake/calls/stacks.js";
import { figureOf } from "heapsake/data/figures.js";

/**
 * @typedef {{label: string, title: string, state: Record<string, string | null>}} Place
 */

/**
 * @param {Page} page
 * @param {number | undefined} time
 */
function checkpointAt(page, time) {
    return page.checkpoints.find(({ time_ns, error }) => time_ns === time && !error);
}

/**
 * @param {Page} page
 * @param {Place} place
 * @param {Record<string, string>} attributes
 */
function link(page, { label, title, state }, attributes) {
    const go = () => page.go(page.state.withoutFilters().withoutSorting().with(state));
    return button(label, go, { title, ...attributes });
}

/**
 * @param {Page} page
 * @param {Finding} finding
 * @returns {Place | null}
 */
function flamePlace(page, { site, figure, process_key, seen, checkpoint_ns }) {
    const frame = site && page.stacks.expand(site.stack).frames[site.user_frame];
    if (!frame) return null;
    const process = process_key && page.canFilter("process", process_key) ? process_key : null;
    /** @type {(what: string, key: Key, live: string | null) => Place} */
    const place = (what, key, live) => ({
        label: "Flame graph", title: `The ${what} under ${page.stacks.bareName(nameOf(frame))}`,
        state: { tab: "flame", focus: nameOf(frame), unfold: null, figure: key, process, live },
    });
    const checkpoint = checkpointAt(page, checkpoint_ns);
    const then = seen && spellTime((seen[0] + seen[1]) / 2, (seen[1] - seen[0]) / 2);
    if (then && page.canFilter("live", then)) {
        const when = checkpoint?.time_ns === seen[0] ? `checkpoint ${checkpoint.label}` : duration(seen[0]);
        return place(`bytes that are live at ${when}`, "bytes_at_peak", then);
    }
    if (!figure) return null;

    const { sites } = page.source.whole;
    const row = sites.stack.indexOf(site.stack);
    // One process has its own peak, of which the whole run's view tells nothing.
    /** @param {Key} key */
    const has = (key) => sites[process && key === "bytes_at_peak" ? "allocated_bytes" : key][row] > 0;
    const key = [figure, /** @type {Key} */ ("allocated_bytes")].find(has);
    return key ? place(figureOf(key).noun, key, null) : null;
}

/**
 * @param {Page} page
 * @param {Finding} finding
 * @returns {Place | null}
 */
function phasePlace(page, { phase, figure, process_key }) {
    const group = page.source.whole.phases.find(({ name }) => name === phase);
    if (!group?.allocated_bytes || !page.canFilter("in-phase", group.name)) return null;
    // The whole run's peak need not be that of one process.
    const key = figure && group[figure] && !(process_key && figure === "bytes_at_peak") ? figure : "allocated_bytes";
    return {
        label: `Phase ${group.name}`, title: `The call sites of phase ${group.name}, by ${figureOf(key).noun}`,
        state: { tab: "sites", "in-phase": group.name, figure: key },
    };
}

/**
 * @param {Page} page
 * @param {number | undefined} time Of a checkpoint that knows its RSS.
 * @returns {Place | null}
 */
function residentPlace(page, time) {
    const checkpoint = checkpointAt(page, time);
    return !checkpoint ? null : {
        label: "Resident memory", title: `The parts of the RSS at checkpoint ${checkpoint.label}`,
        state: { tab: "resident", checkpoint: `${checkpoint.index}` },
    };
}

/**
 * Holders and Types, with the finding's type marked. A file may lack the details of a checkpoint.
 * @param {Page} page
 * @param {Finding} finding
 * @returns {Place[]}
 */
function scanPlaces(page, { checkpoint_ns, listed_type: type }) {
    const checkpoint = checkpointAt(page, checkpoint_ns);
    if (!checkpoint || !page.source.has(checkpoint.document)) return [];
    return ["Holders", ...type ? ["Types"] : []].map((label) => ({
        label, title: `${label} at checkpoint ${checkpoint.label}`,
        state: { tab: label.toLowerCase(), checkpoint: `${checkpoint.index}`, type, "search-types": null },
    }));
}

/**
 * @param {Page} page
 * @param {number | undefined} time
 */
export function residentLink(page, time) {
    const place = residentPlace(page, time);
    return place && link(page, place, { class: "link", "data-key": "summary" });
}

/**
 * @param {Page} page
 * @param {Finding} finding
 * @param {string} key Tells its links from those of other findings.
 * @returns {Child[]}
 */
export function findingLinks(page, finding, key) {
    const ofRss = finding.kind === "fragmentation" || finding.kind === "mappings";
    return [
        ...ofRss ? [residentPlace(page, finding.checkpoint_ns)] : scanPlaces(page, finding),
        flamePlace(page, finding), phasePlace(page, finding),
    ].flatMap((place) => (place ? link(page, place, { "data-key": `${key} ${place.label}` }) : []));
}
