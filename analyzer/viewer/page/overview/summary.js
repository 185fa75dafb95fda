/* The top of the page: the command, the warnings, and the selection's five figures. */
/** @import {Run} from "heapsake/data/documents.js" */
/** @import {Figure} from "heapsake/data/figures.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { fill, html, part } from "heapsake/base/dom.js";
import { bytes, duration, many, percent } from "heapsake/base/format.js";
import { FIGURES } from "heapsake/data/figures.js";

const NOTICES_OPEN = 3;

/** @param {Run} run */
function notices({ incomplete_reasons, dropped_notes, late_start, processes }) {
    const sampled = processes.flatMap(({ sampling }) => sampling ?? []);
    const stackless = processes.filter(({ stacks }) => !stacks);
    /** @param {unknown[]} some */
    const scope = (some) => (some.length === processes.length ? "" : " for part of the run");
    /** @type {(kind: string, title: string, text: string) => HTMLElement} */
    const notice = (kind, title, text) =>
        html("p", { class: `notice ${kind}` }, html("strong", {}, title), ` ${text}.`);
    return [
        ...[...new Set(sampled)].map((text) => notice("warning", `Estimates${scope(sampled)}.`, text)),
        ...incomplete_reasons.map((reason) => notice("bad", "The trace is incomplete:", reason)),
        ...late_start ? [notice("warning", "The trace began late:", late_start)] : [],
        ...dropped_notes.length ? [notice("warning", "Only the end of the run.",
            `${dropped_notes.join("; ")}. The timeline, the tiles, the flame graph and the tables count only the `
            + "blocks that were live then, or came later. Findings and heapsake report cover the whole run")] : [],
        ...stackless.length ? [notice("warning", `No stacks${scope(stackless)}.`,
            "It was recorded with --no-stacks, so its blocks have no call sites")] : [],
        ...processes.flatMap(({ pid, warnings }) => warnings.map((warning) =>
            notice("warning", processes.length > 1 ? `Warning, process ${pid}:` : "Warning:", warning))),
    ];
}

/** @param {Page} page */
export function drawHeader({ run, source, sampled }) {
    document.title = `${run.title} · heapsake`;
    const first = run.processes.find(({ name }) => name === run.title);
    const command = first ? [first.name, ...first.command.slice(1)].join(" ") : run.title;
    // A process that execs has several entries, all with the same pid and tid.
    const pids = new Set(run.processes.map(({ pid }) => pid));
    const tids = new Set(run.processes.flatMap(({ threads }) => threads.map(({ tid }) => tid)));
    fill(part("command"), [command]).title = first?.command.join(" ") ?? "";
    fill(part("facts"), [[
        duration(run.duration_ns),
        `peak ${sampled ? "≈ " : ""}${bytes(run.capped?.peak_bytes ?? source.whole.peak.bytes)}`,
        ...pids.size > 1 ? [many(pids.size, "process")] : [], many(tids.size, "thread"),
    ].join(" · ")]);

    const all = notices(run);
    const rest = all.slice(NOTICES_OPEN);
    fill(part("notices"), [...all.slice(0, NOTICES_OPEN), rest.length > 0
        && html("details", {}, html("summary", {}, many(rest.length, "more notice")), rest)]);
}

/**
 * What share a filtered figure is of the unfiltered one, where those are counted at the same moment.
 * @param {Page} page
 * @param {Figure} figure
 */
function shareOfWhole({ view, source, scope }, { key, brief }) {
    const atPeak = key === "bytes_at_peak";
    if (!view.filter.length || (atPeak && view.when_live)) return null;
    const whole = atPeak ? view.peak.bytes : source.whole.totals[key];
    const whose = !scope ? "" : atPeak ? "the process's " : "the run's ";
    return html("span", { class: "faint" }, `${percent(view.totals[key], whole)} of ${whose}${brief(whole)}`);
}

/**
 * @param {Page} page
 * @param {Figure} figure
 */
function tile(page, figure) {
    const { key, title, meaning, brief, exact } = figure;
    const total = page.view.totals[key];
    const radio = html("input", {
        type: "radio", name: "figure", checked: key === page.figure.key, "data-key": key, "aria-label": title,
    });
    // A click on the chosen tile is no change, yet it should undo a table's sorting. The arrows click too.
    radio.addEventListener("click", () => page.set({ figure: key }));
    return html("label", { class: "figure", title: `${meaning}: ${exact(total)}`, "data-figure": key },
        radio, html("span", { class: "title" }, title, page.sampled && ", estimated"),
        html("data", { value: total }, page.sampled && "≈ ", brief(total)), shareOfWhole(page, figure));
}

/** @param {Page} page */
export function drawFigures(page) {
    fill(part("figures"), FIGURES.map(({ key, title }) => {
        const figure = page.figures.find((one) => one.key === key);
        return figure ? tile(page, figure) : html("div", { class: "figure missing" },
            html("span", { class: "title" }, title), html("span", { class: "faint" }, "not available with --sample"));
    }));
}
