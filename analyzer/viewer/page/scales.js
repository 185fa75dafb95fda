/* Times as filters spell them, and the ticks of the timeline's axes. */

/** @typedef {[start: number, end: number]} Span In nanoseconds since the run began. */

const NANOSECONDS = new Map([
    ["ns", 1], ["us", 1e3], ["ms", 1e6], ["s", 1e9], ["m", 60e9], ["h", 3600e9],
]);

/**
 * @param {number} time
 * @param {number} resolution Digits that are worth less than this are left out.
 */
export function spellTime(time, resolution) {
    const unit = time >= 1e9 ? "s" : time >= 1e6 ? "ms" : time >= 1e3 ? "us" : "ns";
    const size = NANOSECONDS.get(unit) ?? 1;
    const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, resolution)) - 1e-9));
    return `${Number((time / size).toFixed(decimals))}${unit}`;
}

/**
 * @param {number} time
 * @param {number} resolution
 */
export function showTime(time, resolution) {
    return time ? spellTime(time, resolution).replace(/[a-z]+/, " $&").replace("us", "µs") : "0";
}

/** @param {Span} span */
export function spellSpan([start, end]) {
    const resolution = (end - start) / 1000;
    return `${spellTime(start, resolution)}..${spellTime(end, resolution)}`;
}

/** @param {string} text */
function parseTime(text) {
    const [, digits, unit] = /^\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*$/.exec(text) ?? [];
    return Number(digits) === 0 ? 0 : Math.round(Number(digits) * (NANOSECONDS.get(unit) ?? NaN));
}

/**
 * @param {string} text A..B, A.., ..B or A.
 * @param {number} duration Stands in for an open end.
 * @returns {Span | null}
 */
export function parseSpan(text, duration) {
    const [first, last = first, ...more] = text.split("..");
    const start = first ? parseTime(first) : 0;
    const end = last ? parseTime(last) : duration;
    return text && !more.length && start <= end ? [start, end] : null;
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
export function timeTicks([start, end], most) {
    const step = roundStep((end - start) / most);
    const ticks = [];
    for (let tick = Math.ceil(start / step) * step; tick <= end; tick += step) ticks.push(tick);
    return { step, ticks };
}

/**
 * Up to five multiples of a power of two, from 0.
 * @param {number} top
 */
export function byteTicks(top) {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(top / 4.9)));
    return Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => i * step);
}
