/* Where the RSS is at one checkpoint, how full the heap's pages are, and which call sites pin them. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Stack} from "heapsake/data/code.js" */
/** @import {Division, Part, Residence, Resident, ResidentProcess} from "heapsake/data/resident.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
/** @import {Column} from "heapsake/widgets/table.js" */
import { choice, emptyState, html, note } from "heapsake/base/dom.js";
import { amount, bytes, count, duration, roundBytes } from "heapsake/base/format.js";
import { IN_BYTES } from "heapsake/data/figures.js";
import { amountCells, bytesColumn } from "heapsake/tabs/amounts.js";
import { warning } from "heapsake/tabs/checkpoint-choice.js";
import { fullness, pageMap, partSwatch, partsBar, partsOverTime } from "heapsake/tabs/resident-pictures.js";
import { stackView } from "heapsake/widgets/stacks.js";
import { table } from "heapsake/widgets/table.js";

/**
 * @param {Page} page
 * @param {ResidentProcess} process
 * @param {Division} division
 * @param {string} label
 * @returns {Child[]}
 */
function answer(page, process, { resident, largest_parts }, label) {
    const total = resident.total_bytes;
    return [
        html("h2", {}, `At ${label} the RSS${page.run.processes.length > 1 ? ` of ${process.name}` : ""} is `,
            html("data", { value: total }, bytes(total))),
        html("p", {}, `It has ${largest_parts}.`),
        ...resident.advice.map(({ text }) => html("p", { class: "notice advice" }, `To lower it, ${text}.`)),
        note(`The RSS is all that the process has in RAM. The parts below add up to its ${IN_BYTES.exact(total)}.`),
    ];
}

/**
 * @param {Page} page
 * @param {Part[]} parts
 * @param {Resident} resident
 */
function partsTable(page, parts, resident) {
    return table(page, {
        name: "Parts of the RSS", rows: parts, sort: "part",
        columns: [
            { key: "part", title: "Part", kind: "name", value: (part) => parts.indexOf(part),
              cell: (part) => html("span", { class: resident[part.key] ? "rss-part" : "rss-part faint" },
                  html("span", {}, partSwatch(part), part.title), " ",
                  html("span", { class: "faint" }, `${part.meaning}.`)) },
            bytesColumn("bytes", "Resident", (/** @type {Part} */ part) => resident[part.key], resident.total_bytes),
            { key: "exact", title: "Bytes", kind: "number", cell: (part) => count(resident[part.key]) },
        ],
    });
}

/**
 * @param {Page} page
 * @param {Division} division
 * @returns {Child[]}
 */
function occupancy(page, { resident: { occupancy: pages }, topmost_site, why_no_pages }) {
    const heading = html("h3", {}, "How full the heap's pages are");
    if (why_no_pages) return [heading, note(`${why_no_pages}.`)];
    const { bytes_by_eighths: steps } = pages;
    const whole = steps.reduce((sum, size) => sum + size);
    /** @type {(part: string, text: string) => Child} */
    const legend = (part, text) => html("span", {}, html("span", { class: "swatch", "data-part": part }), text);
    return [
        heading,
        note(`The heap has ${bytes(whole)} of resident pages. Here they are in order of address, `
            + `${roundBytes(pages.cell_bytes)} to a column.`),
        pageMap(pages),
        html("p", { class: "rss-legend" }, legend("live_bytes", "in use, rounded up to an eighth"),
            legend("free", "free")),
        topmost_site && html("p", {}, `${topmost_site}.`),
        html("div", { class: "histogram fullness" }, table(page, {
            name: "Pages by fullness", rows: [...steps.keys()], sort: "fullness",
            columns: [
                { key: "fullness", title: "Pages that are", kind: "name", value: (step) => step, cell: fullness },
                bytesColumn("bytes", "Size", (step) => steps[step], whole),
            ],
        })),
    ];
}

/**
 * A table of call sites that share one part of the RSS, with a row for those that it does not show.
 * @template {Stack} Site
 * @param {Page} page
 * @param {object} options
 * @param {string} options.name
 * @param {Site[]} options.sites
 * @param {number} options.whole
 * @param {[site: string, size: string]} options.titles
 * @param {(site: Site) => number} options.size
 * @param {Column<Site>[]} [options.more]
 */
function sitesTable(page, { name, sites, whole, titles, size, more = [] }) {
    /** @param {Site[]} shown */
    function footer(shown) {
        const rest = shown.reduce((left, site) => left - size(site), whole);
        return rest > 0 ? [{ site: "all the rest", ...amountCells({ blocks: 0, bytes: rest }, whole) }] : [];
    }
    return table(page, {
        name, rows: sites, sort: "-bytes", limit: 10, footer,
        columns: [
            { key: "site", title: titles[0], kind: "name", cell: (site) => stackView(page, site) },
            ...more, bytesColumn("bytes", titles[1], size, whole),
        ],
    });
}

/**
 * @param {Page} page
 * @param {Division} division
 * @returns {Child[]}
 */
function pinningSites(page, { resident }) {
    return !resident.pinning_sites.length ? [] : [
        html("h3", {}, "Call sites that pin free bytes"),
        note("The free bytes of each page are divided among its live blocks, and added up by call site. "
            + "Look for a site whose blocks are much smaller than what they pin."),
        sitesTable(page, {
            name: "Pinning sites", sites: resident.pinning_sites, whole: resident.pinned_bytes,
            titles: ["Allocated by", "Pinned"], size: (site) => site.pinned_bytes,
            more: [{ key: "by", title: "By its blocks", kind: "number", minor: true,
                     meaning: "Its live blocks on pages that have free bytes", value: (site) => site.bytes,
                     cell: (site) => (site.blocks ? amount(site.bytes, site.blocks) : "the ends of blocks") }],
        }),
    ];
}

/**
 * @param {Page} page
 * @param {Division} division
 * @returns {Child[]}
 */
function mappings(page, { resident, mappings: sites }) {
    return !sites.length ? [] : [
        html("h3", {}, "The program's own mappings"),
        sitesTable(page, {
            name: "Own mappings", sites, whole: resident.mapping_bytes, titles: ["Mapped by", "Resident"],
            size: (site) => site.bytes,
        }),
    ];
}

/**
 * The checkpoint in the URL; or else the most telling one of the process that the filter chose, or of the main one.
 * @param {Page} page
 * @param {ResidentProcess[]} processes
 * @param {Listed | undefined} named
 * @returns {[ResidentProcess, Division] | null} Null if that did not see the RSS, or the process has none that did.
 */
function findChosen(page, processes, named) {
    const wanted = new Set(named ? [named.process] : page.processes.map(({ key }) => key));
    const candidates = processes.filter(({ key }) => wanted.has(key));
    const process = candidates.find(({ asked }) => asked) ?? candidates.at(0);
    const division = process?.divisions.find(({ time_ns }) => time_ns === (named?.time_ns ?? process.first_ns));
    return process && division ? [process, division] : null;
}

/**
 * @param {Page} page
 * @param {Listed | undefined} named
 * @param {[string, string][]} options The checkpoints that saw the RSS.
 * @returns {Child[]}
 */
function nothingSeen(page, named, options) {
    if (!named)
        return [emptyState(html("p", {}, "What the RSS of this process is made of is unknown."),
            note("It has no checkpoint that saw its RSS. Remove the process filter to see those of the others."))];
    return [
        html("div", { class: "tools" },
            choice("Checkpoint", [[`${named.index}`, `${named.label}: unknown`], ...options], `${named.index}`,
                (checkpoint) => page.set({ checkpoint }))),
        emptyState(html("p", {}, `What the RSS is made of at ${named.label} is unknown.`),
            note(named.error ? `That checkpoint failed: ${named.error}.` : "That checkpoint did not measure it.")),
    ];
}

/**
 * @param {Page} page
 * @param {Residence} residence
 * @returns {Child[]}
 */
export function residentPanel(page, { parts, processes, why_unknown }) {
    if (why_unknown) return [emptyState(html("p", {}, "What the RSS is made of is unknown."), note(`${why_unknown}.`))];
    const byTime = new Map(page.checkpoints.map((checkpoint) => [checkpoint.time_ns, checkpoint]));
    /** @type {(one: Division) => string} */
    const labelOf = ({ time_ns }) => byTime.get(time_ns)?.label ?? "";
    /** @type {(one: Division) => string} */
    const keyOf = ({ time_ns }) => `${byTime.get(time_ns)?.index}`;
    /** @type {(one: Division) => string} */
    const titleOf = (one) => `${labelOf(one)}, at ${duration(one.time_ns)}: ${bytes(one.resident.total_bytes)}`;
    /** @type {[string, string][]} */
    const options = processes.flatMap(({ name, divisions }) => divisions.map((one) =>
        /** @type {[string, string]} */ ([keyOf(one), `${processes.length > 1 ? `${name}: ` : ""}${titleOf(one)}`])));
    const named = page.checkpoints.find(({ index }) => `${index}` === page.state.get("checkpoint"));
    const found = findChosen(page, processes, named);
    if (!found) return nothingSeen(page, named, options);
    const [process, chosen] = found;
    const { resident } = chosen;
    const ofHeap = [...occupancy(page, chosen), ...pinningSites(page, chosen)];
    const ofMappings = mappings(page, chosen);
    const remarks = [chosen.unexplained, chosen.absent_blocks, process.missed_peak];
    return [
        !page.processes.some(({ key }) => key === process.key)
            ? note("This checkpoint is not of the process that the filter chose.")
            : page.state.filters.some(([key]) => key !== "process")
                && note("The RSS is that of the whole process, whatever the filters."),
        html("div", { class: "rss-top" }, html("div", {}, answer(page, process, chosen, labelOf(chosen))),
            options.length > 1 && html("div", { class: "rss-choice" },
                choice("Checkpoint", options, keyOf(chosen), (checkpoint) => page.set({ checkpoint })),
                process.divisions.length > 1 && partsOverTime(parts, process.divisions, chosen, titleOf,
                    (one) => page.set({ checkpoint: keyOf(one) })))),
        partsBar(parts, chosen),
        partsTable(page, parts, resident),
        ...remarks.map((text) => text && warning(`Note: ${text}.`)),
        ...resident.mapping_bytes > resident.pinned_bytes + resident.kept_bytes ? [...ofMappings, ...ofHeap]
            : [...ofHeap, ...ofMappings],
    ];
}
