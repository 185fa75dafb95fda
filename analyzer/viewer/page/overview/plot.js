/* Draws the timeline. What the user does with it is in timeline.js. */
/** @import {Span} from "heapsake/base/format.js" */
/** @import {Band, Timeline} from "heapsake/data/documents.js" */
/** @import {Listed, Page} from "heapsake/state/page.js" */
import { svg } from "heapsake/base/dom.js";
import { bytes, parseSpan, roundBytes, showTime } from "heapsake/base/format.js";
import { ownerClass } from "heapsake/widgets/elements.js";

const LEFT = 62, RIGHT = 10, TOP = 20, HEIGHT = 150, AXIS = 20;
const LANE = 18, LANES_MAX = 6;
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

/** @param {Band[]} bands */
function lanesOf(bands) {
    /** @param {Band} band */
    const key = ({ pid, depth }) => `${pid} ${depth}`;
    // The outermost phases of every process come before any nested ones, in case not all fit.
    const keys = [...new Set([...bands].sort((a, b) => a.depth - b.depth).map(key))].slice(0, LANES_MAX);
    keys.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    return keys.map((lane) => bands.filter((band) => key(band) === lane));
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
        this.lanes = lanesOf(this.data.phases.filter((band) => band.end_ns >= start && band.start_ns <= end));
        this.height = TOP + HEIGHT + AXIS + this.lanes.length * LANE;

        this.withTotal = view.filter.length > 0 && state.get("total") !== "off";
        this.withRss = state.get("rss") !== "off";
        const drawn = [this.data.selected_bytes, this.withTotal ? this.data.total_bytes : [],
            this.withRss ? this.data.rss_bytes : []];
        this.top = 1.04 * Math.max(1, ...drawn.flatMap((series) => series.slice(this.first, this.last + 1)));
        /** @type {Listed[]} Those that are drawn. */
        this.checkpoints = [];
        for (const next of page.checkpoints) {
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
                ...bands.flatMap(({ path, start_ns, end_ns, count }) => {
                    const x = this.x(this.clamp(start_ns));
                    const width = Math.max(1, this.x(this.clamp(end_ns)) - x - 1);
                    const name = (path?.split("/").at(-1) ?? "several") + (count > 1 ? ` × ${count}` : "");
                    const label = fitted(name, width - 6);
                    const chosen = path !== null && path === this.#page.state.get("in-phase");
                    return [
                        svg("rect", { class: chosen ? "band chosen" : "band", x, y, width, height: LANE - 3 }),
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
        const { time_ns, bytes: size } = this.#page.view.peak;
        if (!size || !this.has(time_ns)) return [];
        const [x, y] = [this.x(time_ns), Math.max(TOP, this.y(size))];
        const side = x > this.width - 130 ? -1 : 1;
        return [
            svg("line", { class: "peak-line", x1: x, x2: x, y1: y, y2: this.y(0) }),
            svg("circle", { class: "peak", cx: x, cy: y, r: 3.5 }),
            svg("text", { class: "peak-name", x: x + 8 * side, y: Math.max(TOP + 8, y - 5),
                "text-anchor": side > 0 ? "start" : "end" }, `peak ${bytes(size)}`),
        ];
    }

    #timeFilters() {
        return ["allocated", "freed", "live"].map((key) => {
            const span = parseSpan(this.#page.state.get(key) ?? "", this.#page.run.duration_ns);
            return span && span[1] >= this.span[0] && span[0] <= this.span[1] && this.shade(span, "filtered");
        });
    }

    draw() {
        return svg("svg", { width: this.width, height: this.height, "aria-hidden": "true" },
            this.#axes(), this.#series(), this.#timeFilters(), this.#bands(), this.#checkpoints(), this.#peak());
    }
}
