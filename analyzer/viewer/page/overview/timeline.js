/* The timeline's legend, readout, selection and zoom, by pointer and by keyboard. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Span} from "heapsake/base/format.js" */
/** @import {Band} from "heapsake/data/documents.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, fill, hideTip, html, keepingFocus, part, showTip, svg } from "heapsake/base/dom.js";
import { bytes, duration, many, showTime, spellSpan } from "heapsake/base/format.js";
import { LANES_AT_FIRST, Plot } from "heapsake/overview/plot.js";
import { picksBlocks } from "heapsake/state/view-source.js";
import { filterLink, ownerSwatch } from "heapsake/widgets/elements.js";

const DRAG_PIXELS = 4;
/** A selection that is lower than this is hard to see beside the total and the RSS. */
const FIT_SHARE = 0.1;
/** In hundredths of the plot's width. */
const STEPS = new Map([
    ["ArrowLeft", -1], ["ArrowRight", 1], ["PageUp", -10], ["PageDown", 10], ["Home", -100], ["End", 100],
]);

/**
 * @typedef {{key: string, label: string, run: () => void, disabled?: boolean}} Action
 * @typedef {{anchor: number, head: number, band?: Band}} Selection
 */

export class TimelineView {
    #page;
    #plot;
    #host = part("plot");
    #overlay = svg("g");
    /** @type {number | null} */
    #cursor = null;
    /** @type {Selection | null} */
    #selection = null;
    /** @type {number | null} Where the pointer went down. */
    #pressed = null;

    /** @param {Page} page */
    constructor(page) {
        this.#page = page;
        this.#plot = new Plot(page, 0);
        const host = this.#host;
        host.addEventListener("pointerdown", (event) => this.#press(event));
        host.addEventListener("pointermove", (event) => this.#move(event));
        host.addEventListener("pointerup", (event) => this.#release(event));
        host.addEventListener("pointercancel", () => { this.#pressed = null; });
        host.addEventListener("pointerleave", () => this.#leave());
        host.addEventListener("blur", () => this.#leave());
        host.addEventListener("keydown", (event) => this.#key(event));
        new ResizeObserver(() => {
            if (host.clientWidth && host.clientWidth !== this.#plot.width)
                requestAnimationFrame(() => this.#drawPlot());
        }).observe(host);
    }

    draw() {
        this.#selection = null;
        this.#drawPlot();
        this.#drawLegend();
    }

    #drawPlot() {
        this.#plot = new Plot(this.#page, this.#host.clientWidth);
        const picture = this.#plot.draw();
        picture.append(this.#overlay);
        fill(this.#host, [picture]);
        this.#drawOverlay();
        this.#drawActions();
    }

    #drawLegend() {
        const page = this.#page;
        /** @type {(key: string, label: string, on: boolean) => HTMLElement} */
        const toggle = (key, label, on) => button([html("span", { class: `swatch ${key}` }), label],
            () => page.set({ [key]: on ? "off" : null }),
            { class: "toggle", "aria-pressed": `${on}`, "data-key": key, title: "Show or hide" });
        const lone = page.source.whole.owners.every(({ name }) => name === "(none)");
        const highest = Math.max(...this.#plot.data.selected_bytes.slice(this.#plot.first, this.#plot.last + 1));
        fill(part("legend"), [
            highest > 0 && highest < this.#plot.top * FIT_SHARE
                && button("Fit the scale", () => page.set({ total: "off", rss: "off" }), { class: "link fit" }),
            ...this.#plot.data.owners.map(({ name }) => (name === null || lone
                ? html("span", {}, ownerSwatch(page, name), lone ? "Heap" : "other owners")
                : filterLink(page, "owner", name, [ownerSwatch(page, name), name]))),
            picksBlocks(page.view) && toggle("total", "All blocks", this.#plot.withTotal),
            this.#plot.data.rss_bytes.some(Boolean) && toggle("rss", "RSS", this.#plot.withRss),
        ]);
    }

    /** @returns {Span | null} */
    get #span() {
        if (!this.#selection) return null;
        const { anchor, head } = this.#selection;
        return [Math.min(anchor, head), Math.max(anchor, head)];
    }

    /** @param {number} time */
    #show(time) {
        return showTime(time, (this.#plot.span[1] - this.#plot.span[0]) / 1000);
    }

    #drawOverlay() {
        const cursor = this.#cursor;
        fill(this.#overlay, [
            this.#span && this.#plot.shade(this.#span, "selection"),
            cursor !== null && this.#plot.shade([cursor, cursor], "cursor"),
        ]);
    }

    #zoomOut() {
        const [start, end] = this.#plot.span;
        const whole = this.#page.run.duration_ns;
        /** @type {Span} */
        const wider = [Math.max(0, 2 * start - end), Math.min(whole, 2 * end - start)];
        this.#page.set({ window: wider[0] < wider[1] && wider[1] - wider[0] < whole ? spellSpan(wider) : null });
    }

    /** @returns {Action[]} What can be done while nothing is selected. */
    #viewActions() {
        const page = this.#page;
        const { lanes, allLanes } = this.#plot;
        const hidden = allLanes.length - lanes.length;
        return [
            ...page.state.get("window") === null ? [] : [
                { key: "-", label: "Zoom out", run: () => this.#zoomOut() },
                { key: "0", label: "Whole run", run: () => page.set({ window: null }) },
            ],
            ...allLanes.length <= LANES_AT_FIRST ? [] : [{
                key: "m", label: hidden ? `Show ${many(hidden, "more lane")} of phases` : "Show fewer lanes",
                run: () => page.set({ lanes: hidden ? "all" : null }),
            }],
        ];
    }

    /** @returns {Action[]} What can be done now. */
    #actions() {
        const page = this.#page;
        const span = this.#span;
        if (!span) return this.#viewActions();
        /** @type {(key: string, label: string, filter: string, value: string) => Action} */
        const filtering = (key, label, filter, value) => ({ key, label, run: () => page.filter(filter, value),
            disabled: !page.canFilter(filter, value) || (filter !== "in-phase" && this.#plot.isDropped(span[0])) });
        const band = this.#selection?.band;
        // A phase's first blocks have the very time of its start. So its edges are not rounded, and what is live
        // throughout it must be live just before.
        const range = band ? spellSpan([band.start_ns, band.last_ns], 1) : spellSpan(span);
        const throughout = band ? spellSpan([Math.max(0, band.start_ns - 1), band.last_ns], 1) : range;
        return [
            ...span[0] === span[1] && !band
                ? [filtering("l", "Live then", "live", this.#plot.fullestAt(span[0]))]
                : [{ key: "z", label: "Zoom in", run: () => page.set({ window: range }) },
                    filtering("a", "Allocated in it", "allocated", range),
                    filtering("f", "Freed in it", "freed", range),
                    filtering("l", "Live throughout", "live", throughout)],
            ...band?.path ? [filtering("p", "This phase", "in-phase", band.path)] : [],
            { key: "Escape", label: "Cancel", run: () => this.#select(null) },
        ];
    }

    #drawActions() {
        const zoomed = this.#page.state.get("window") !== null;
        const span = this.#span ?? (zoomed ? this.#plot.span : null);
        const actions = this.#actions();
        fill(part("range"), [
            span && html("strong", {}, [...new Set(span.map((time) => this.#show(time)))].join(" – ")),
            ...actions.map(({ key, label, run, disabled }) => button(label, run,
                { disabled, "data-key": key, "aria-keyshortcuts": key, title: `Key: ${key}` })),
            actions.some((action) => action.disabled)
                && html("span", { class: "faint" }, this.#page.source.served
                    ? "The trace lacks the events of that time."
                    : [html("code", {}, "heapsake view"), " has the filters by time."]),
            !this.#selection && html("span", { class: "faint" },
                "Drag to zoom or filter, or use ← → with Shift.",
                this.#plot.lanes.length + this.#plot.checkpoints.length > 0 && " Click a phase or a checkpoint."),
        ]);
    }

    /** @param {Selection | null} selection */
    #select(selection) {
        this.#selection = selection;
        this.#drawOverlay();
        keepingFocus(() => this.#drawActions());
    }

    /**
     * @param {number} time
     * @returns {Child[]}
     */
    #readout(time) {
        const { data, allLanes } = this.#plot;
        const { view, scope, sampled } = this.#page;
        const point = this.#plot.pointAt(time);
        /** @type {(label: Child[], size: number) => HTMLElement} */
        const line = (label, size) => html("div", { class: "line" }, html("span", {}, label), ` ${bytes(size)} `);
        const filtered = picksBlocks(view);
        const phase = allLanes.flat().findLast((band) => band.start_ns <= time && time <= band.end_ns)?.path;
        const when = html("div", {}, html("strong", {}, this.#show(time)), phase && ` in ${phase}`, " ");
        if (this.#plot.isDropped(time)) return [when, "The live bytes are unknown: --max-size dropped these events."];
        return [
            when,
            scope && html("div", { class: "faint" }, `${scope} `),
            line([filtered ? "Selected" : "Live", sampled && ", estimated"], data.selected_bytes[point]),
            ...data.owners.filter((owner) => owner.bytes[point]).reverse().map(({ name, bytes: series }) =>
                line([ownerSwatch(this.#page, name), name ?? "other owners"], series[point])),
            filtered && line(["All blocks"], data.total_bytes[point]),
            data.rss_bytes[point] > 0 && line(["RSS"], data.rss_bytes[point]),
        ];
    }

    /**
     * @param {Band} band
     * @returns {Child[]}
     */
    #describe({ path, count, start_ns, end_ns, pid, unfinished }) {
        return [html("strong", {}, path ?? "Several phases"), count > 1 && ` × ${count}`,
            `, ${duration(end_ns - start_ns)}`, this.#page.run.processes.length > 1 && `, in process ${pid}`,
            unfinished && `. ${count > 1 ? "The last" : "It"} never ended.`];
    }

    /** @param {PointerEvent} event */
    #place({ clientX, clientY }) {
        const { left, top } = this.#host.getBoundingClientRect();
        const [x, y] = [clientX - left, clientY - top];
        const plot = this.#plot;
        return { x, time: plot.timeNear(x), band: plot.bandAt(x, y), checkpoint: plot.checkpointAt(x, y) };
    }

    /** @param {PointerEvent} event */
    #press(event) {
        if (event.button) return;
        this.#select(null);
        this.#pressed = this.#place(event).x;
        this.#host.setPointerCapture(event.pointerId);
    }

    /** @param {PointerEvent} event */
    #move(event) {
        const { x, time: near, band, checkpoint } = this.#place(event);
        const pressed = this.#pressed;
        const dragging = pressed !== null && (this.#selection || Math.abs(x - pressed) >= DRAG_PIXELS);
        const time = dragging ? this.#plot.timeAt(x) : near;
        if (dragging) this.#select({ anchor: this.#plot.timeAt(pressed), head: time });
        this.#cursor = time;
        this.#drawOverlay();
        this.#host.classList.toggle("pointing", Boolean(band ?? checkpoint));
        const content = checkpoint ? [`Checkpoint ${checkpoint.label}: ${bytes(checkpoint.live_bytes)} live`]
            : band ? this.#describe(band) : this.#readout(time);
        showTip(content, event.clientX, event.clientY);
    }

    /** @param {PointerEvent} event */
    #release(event) {
        const clicked = this.#pressed !== null && !this.#selection;
        this.#pressed = null;
        if (!clicked) return;
        const { time, band, checkpoint } = this.#place(event);
        if (checkpoint) this.#page.set({ tab: "holders", checkpoint: `${checkpoint.index}` });
        else if (band) this.#select({ anchor: band.start_ns, head: band.end_ns, band });
        else this.#select({ anchor: time, head: time });
    }

    #leave() {
        this.#cursor = null;
        this.#drawOverlay();
        hideTip();
    }

    /**
     * @param {number} step
     * @param {boolean} extending
     */
    #step(step, extending) {
        const plot = this.#plot;
        const from = plot.clamp(this.#cursor ?? this.#selection?.head ?? 0);
        const to = plot.clamp(from + (step * (plot.span[1] - plot.span[0])) / 100);
        // An arrow stops at a spike that it would pass.
        const head = (Math.abs(step) === 1 && !extending ? plot.spikeBetween(from, to) : null) ?? to;
        this.#cursor = head;
        this.#select({ anchor: extending ? this.#selection?.anchor ?? from : head, head });
        const { left, top } = this.#host.getBoundingClientRect();
        showTip(this.#readout(head), left + plot.x(head), top);
        fill(part("spoken"), [part("tip").textContent]);
    }

    /** @param {KeyboardEvent} event */
    #key(event) {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        const step = STEPS.get(event.key);
        const action = this.#actions().find(({ key, disabled }) => key === event.key && !disabled);
        if (step) this.#step(step, event.shiftKey);
        else if (action) action.run();
        else return;
        event.preventDefault();
    }
}
