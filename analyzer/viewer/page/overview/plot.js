/* Draws the timeline. What the user does with it is in timeline.js. */
/** @import {Span} from "heapsake/base/format.js" */
/** @import {Band, Timeline} from "heapsake/data/documents.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
import { svg } from "heapsake/base/dom.js";
import { bytes, parseSpan, roundBytes, showTime, spellTime } from "heapsake/base/format.js";
import { picksBlocks } from "heapsake/state/view-source.js";
import { ownerClass } from "heapsake/widgets/elements.js";

const LEFT = 62, RIGHT = 10, TOP = 20, HEIGHT = 150, AXIS = 20;
const LANE = 18;
/** More lanes of phases are drawn only on request. */
export const LANES_AT_FIRST = 6;
/** The pointer finds a spike this many pixels away, if that is this many higher than its surroundings. */
const REACH = 3, SPIKE = 4;
/** The estimated width of a letter in pixels, since measuring each label would lay the page out again. */
const LETTER = 6.6;

/**
 * @param {string} text
 * @param {number} width
 */
function fitted(text, width) {
    const room = Math.floor(width / LETTER);
    return text.length <= room ? text : room < 4 ? "" : `${text.slice(0, room - 1)}…`;
}

/**
 * A lane for each depth in each process. The outermost come first, in case not all are drawn.
 * @param {Band[]} bands
 */
function lanesOf(bands) {
    /** @type {Map<string, Band[]>} */
    const lanes = new Map();
    for (const band of [...bands].sort((a, b) => a.depth - b.depth)) {
        const key = `${band.pid} ${band.depth}`;
        lanes.set(key, lanes.get(key) ?? []).get(key)?.push(band);
    }
    return [...lanes.values()];
}

/**
 * The least of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * @param {Span} span
 * @param {number} most
 */
function timeTicks([start, end], most) {
    const step = roundStep((end - start) / most);
    const ticks = [];
    for (let tick = Math.ceil(start / step) * step; tick <= end; tick += step) ticks.push(tick);
    return { step, ticks };
}

/**
 * Up to five multiples of a power of two, from 0.
 * @param {number} top
 */
function byteTicks(top) {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(top / 4.9)));
    return Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => i * step);
}

export class Plot {
    #page;

    /**
     * @param {Page} page
     * @param {number} width
     */
    constructor(page, width) {
        const { state, view } = page;
        this.#page = page;
        /** @type {Timeline} */
        this.data = view.timeline;
        const zoom = page.source.served ? null : parseSpan(state.get("window") ?? "", this.data.end_ns);
        const [start, end] = zoom?.map((time) => Math.min(time, this.data.end_ns))
            ?? [this.data.start_ns, this.data.end_ns];
        /** @type {Span} */
        this.span = [start, Math.max(end, start + 1)];
        this.width = Math.max(width, 200);
        this.interval = Math.max(1, this.data.end_ns - this.data.start_ns) / this.data.total_bytes.length;
        this.first = this.pointAt(start);
        this.last = this.pointAt(end);
        this.allLanes = lanesOf(this.data.phases.filter((band) => band.end_ns >= start && band.start_ns <= end));
        this.lanes = this.allLanes.slice(0, state.get("lanes") === "all" ? Infinity : LANES_AT_FIRST)
            .sort(([a], [b]) => a.pid - b.pid || a.depth - b.depth);
        this.height = TOP + HEIGHT + AXIS + this.lanes.length * LANE;

        this.withTotal = picksBlocks(view) && state.get("total") !== "off";
        this.withRss = state.get("rss") !== "off";
        const drawn = [this.data.selected_bytes, this.withTotal ? this.data.total_bytes : [],
            this.withRss ? this.data.rss_bytes : []];
        this.top = 1.04 * Math.max(1, ...drawn.flatMap((series) => series.slice(this.first, this.last + 1)));
        /** @type {Listed[]} Those that are drawn. */
        this.checkpoints = [];
        const keys = new Set(page.processes.map(({ key }) => key));
        for (const next of page.checkpoints.filter(({ process }) => keys.has(process))) {
            const apart = this.x(next.time_ns) - this.x(this.checkpoints.at(-1)?.time_ns ?? -1e18) >= 3;
            if (apart && this.has(next.time_ns)) this.checkpoints.push(next);
        }
    }

    /** @param {number} time */
    has(time) {
        return time >= this.span[0] && time <= this.span[1];
    }

    /** @param {number} time */
    clamp(time) {
        return Math.min(this.span[1], Math.max(this.span[0], time));
    }

    /** @param {number} time */
    x(time) {
        return LEFT + ((time - this.span[0]) / (this.span[1] - this.span[0])) * (this.width - LEFT - RIGHT);
    }

    /** @param {number} size */
    y(size) {
        return TOP + HEIGHT * (1 - size / this.top);
    }

    /** @param {number} x */
    timeAt(x) {
        return this.clamp(this.span[0] + ((x - LEFT) / (this.width - LEFT - RIGHT)) * (this.span[1] - this.span[0]));
    }

    /** @param {number} time */
    pointAt(time) {
        const point = Math.floor((time - this.data.start_ns) / this.interval);
        return Math.min(this.data.total_bytes.length - 1, Math.max(0, point));
    }

    /**
     * The middle of the highest point between two times, if that stands out from both of them. Else null.
     * @param {number} from
     * @param {number} to
     */
    spikeBetween(from, to) {
        const series = this.data.selected_bytes;
        const [first, last] = [this.pointAt(from), this.pointAt(to)].sort((a, b) => a - b);
        let highest = first;
        for (let point = first; point <= last; point++) if (series[point] > series[highest]) highest = point;
        const standsOut = this.y(series[highest]) <= this.y(Math.max(series[first], series[last])) - SPIKE;
        return standsOut ? this.clamp(this.data.start_ns + (highest + 0.5) * this.interval) : null;
    }

    /**
     * Like timeAt, but drawn to a spike that is too thin to hit.
     * @param {number} x
     */
    timeNear(x) {
        const reach = Math.max(this.interval, this.timeAt(LEFT + REACH) - this.span[0]) + this.interval;
        const time = this.timeAt(x);
        return this.spikeBetween(this.clamp(time - reach), this.clamp(time + reach)) ?? time;
    }

    /**
     * The moment at which the selected bytes were as high as they are drawn at this time, for the live filter.
     * @param {number} time
     */
    fullestAt(time) {
        const [{ fullest }, point] = [this.data, this.pointAt(time)];
        return fullest ? `${spellTime(fullest.time_ns[point], 1)}#${fullest.changes[point]}` : spellTime(time, 1);
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    bandAt(x, y) {
        return this.lanes[Math.floor((y - TOP - HEIGHT - AXIS) / LANE)]?.findLast(
            (band) => x >= this.x(band.start_ns) - 1 && x <= this.x(band.end_ns) + 1);
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    checkpointAt(x, y) {
        return y > TOP ? undefined : this.checkpoints.findLast((one) => Math.abs(this.x(one.time_ns) - x) <= 6);
    }

    /**
     * @param {Span} span
     * @param {string} kind
     */
    shade([start, end], kind) {
        const [left, right] = [this.x(this.clamp(start)), this.x(this.clamp(end))];
        return svg("rect", { class: kind, x: left, y: TOP, width: Math.max(1, right - left), height: HEIGHT });
    }

    /**
     * Draws steps, not slopes, since each point is the maximum over its whole interval.
     * @param {number[]} series
     * @param {"area" | "line"} shape A line has gaps where the series is 0.
     */
    #path(series, shape) {
        /** @param {number} point */
        const edge = (point) => this.x(this.clamp(this.data.start_ns + point * this.interval)).toFixed(1);
        let path = shape === "area" ? `M${edge(this.first)},${this.y(0)}` : "";
        for (let point = this.first; point <= this.last; point++) {
            if (shape === "line" && !series[point]) continue;
            const joined = shape === "area" || (point > this.first && series[point - 1]);
            path += `${joined ? "V" : `M${edge(point)},`}${this.y(series[point]).toFixed(1)}H${edge(point + 1)}`;
        }
        return shape === "area" ? `${path}V${this.y(0)}Z` : path;
    }

    #axes() {
        const { step, ticks } = timeTicks(this.span, Math.max(2, this.width / 110));
        return [
            ...byteTicks(this.top).flatMap((size) => [
                svg("line", { class: "grid", x1: LEFT, x2: this.width - RIGHT, y1: this.y(size), y2: this.y(size) }),
                svg("text", { x: LEFT - 8, y: this.y(size) + 4, "text-anchor": "end" }, roundBytes(size)),
            ]),
            ...ticks.flatMap((time) => [
                svg("line", { class: "tick", x1: this.x(time), x2: this.x(time), y1: this.y(0), y2: this.y(0) + 4 }),
                svg("text", { x: this.x(time), y: this.y(0) + 15,
                    "text-anchor": this.x(time) > this.width - 35 ? "end" : "middle" }, showTime(time, step)),
            ]),
        ];
    }

    #series() {
        let sum = this.data.selected_bytes.map(() => 0);
        // Each area reaches down to the axis, behind those before it, so that no seam shows.
        const owners = this.data.owners.map(({ name, bytes: series }) => {
            sum = sum.map((below, point) => below + series[point]);
            return svg("path", { class: `area ${ownerClass(this.#page, name)}`, d: this.#path(sum, "area") });
        }).reverse();
        return [
            this.withTotal && svg("path", { class: "total", d: this.#path(this.data.total_bytes, "area") }),
            ...owners,
            this.withRss && svg("path", { class: "rss", d: this.#path(this.data.rss_bytes, "line") }),
        ];
    }

    #bands() {
        return this.lanes.flatMap((bands, lane) => {
            const y = TOP + HEIGHT + AXIS + lane * LANE;
            return [
                !lane && svg("text", { x: LEFT - 8, y: y + 12, "text-anchor": "end" }, "phases"),
                ...bands.flatMap(({ path, name, start_ns, end_ns, count, unfinished }) => {
                    const x = this.x(this.clamp(start_ns));
                    const width = Math.max(1, this.x(this.clamp(end_ns)) - x - 1);
                    const label = fitted((name ?? "several") + (count > 1 ? ` × ${count}` : "")
                        + (unfinished ? ", never ended" : ""), width - 6);
                    const chosen = path !== null && path === this.#page.state.get("in-phase");
                    return [
                        svg("rect", { class: `band${chosen ? " chosen" : ""}${unfinished ? " unfinished" : ""}`,
                            x, y, width, height: LANE - 3 }),
                        label && svg("text", { class: "band-name", x: x + 4, y: y + 12 }, label),
                    ];
                }),
            ];
        });
    }

    #checkpoints() {
        return this.checkpoints.flatMap(({ time_ns, label }, i) => {
            const x = this.x(time_ns);
            const before = i ? this.x(this.checkpoints[i - 1].time_ns) : LEFT;
            return [
                svg("line", { class: "checkpoint-line", x1: x, x2: x, y1: TOP - 6, y2: this.y(0) }),
                svg("path", { class: "checkpoint", d: `M${x},${TOP - 15}l5,5l-5,5l-5,-5Z` }),
                svg("text", { x: x - 8, y: TOP - 6, "text-anchor": "end" }, fitted(label, x - before - 16)),
            ];
        });
    }

    #peak() {
        const { run, view, scope, sampled } = this.#page;
        const { time_ns, bytes: size } = view.peak;
        if (!size || !this.has(time_ns)) return [];
        const [x, y] = [this.x(time_ns), Math.max(TOP, this.y(size))];
        const label = `${scope ? "this process's " : ""}${run.capped ? "recent " : ""}peak `
            + `${sampled ? "≈ " : ""}${bytes(size)}`;
        const side = x > this.width - 30 - label.length * LETTER ? -1 : 1;
        return [
            svg("line", { class: "peak-line", x1: x, x2: x, y1: y, y2: this.y(0) }),
            svg("circle", { class: "peak", cx: x, cy: y, r: 3.5 }),
            svg("text", { class: "peak-name", x: x + 8 * side, y: Math.max(TOP + 8, y - 5),
                "text-anchor": side > 0 ? "start" : "end" }, label),
        ];
    }

    /**
     * Whether --max-size has dropped the events of this time, so that the heap then is unknown.
     * @param {number} time
     */
    isDropped(time) {
        return time <= (this.#page.run.capped?.until_ns ?? -1);
    }

    #dropped() {
        if (!this.isDropped(this.span[0])) return [];
        const end = this.clamp(this.#page.run.capped?.until_ns ?? 0);
        return [this.shade([this.span[0], end], "dropped"),
            svg("text", { x: (LEFT + this.x(end)) / 2, y: TOP + HEIGHT / 2, "text-anchor": "middle" },
                fitted("unknown: --max-size dropped these events", this.x(end) - LEFT))];
    }

    #timeFilters() {
        return ["allocated", "freed", "live"].map((key) => {
            const span = parseSpan(this.#page.state.get(key) ?? "", this.#page.run.duration_ns);
            return span && span[1] >= this.span[0] && span[0] <= this.span[1] && this.shade(span, "filtered");
        });
    }

    draw() {
        return svg("svg", { width: this.width, height: this.height, "aria-hidden": "true" },
            this.#axes(), this.#dropped(), this.#series(), this.#timeFilters(),
            this.#bands(), this.#checkpoints(), this.#peak());
    }
}
