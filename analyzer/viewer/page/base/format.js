/* Numbers, times and names as text. The analyzer words what it can beforehand (output/words.h); this
 * is for what the page adds up itself, and rounds by the analyzer's tables. */

/**
 * The tables of analyzer/base/units.h.
 * @typedef {{smallest: number, base: number, units: string[]}} Scale
 * @typedef {{bytes: Scale, time: Scale, decimal_limits: number[], time_units: Record<string, number>}} Format
 */

/** @typedef {[start: number, end: number]} Span In nanoseconds since the run began. */

const GROUPED = new Intl.NumberFormat("en-US");

/** @type {Format} */
let format;

/** @param {Format} tables Needed before any size or time is formatted. */
export function setFormat(tables) {
    format = tables;
}

/** @param {number} number */
export function count(number) {
    return GROUPED.format(number);
}

/**
 * @param {number} number
 * @param {Scale} scale
 */
function scaled(number, { smallest, base, units }) {
    let value = (number - (number % smallest)) / smallest;
    let unit = 0;
    for (; value >= base - 0.5 && unit + 1 < units.length; unit++) value /= base;
    const decimals = unit ? format.decimal_limits.filter((limit) => value < limit).length : 0;
    // On a tie, such as 1.125, C's printf takes the even digit and toFixed the higher one. A binary
    // fraction is a tie only if it is an odd multiple of 1/2, 1/4 or 1/8, for 0, 1 or 2 decimals.
    if ((value * 2 ** (decimals + 1)) % 2 === 1)
        value = (2 * Math.round((value * 10 ** decimals) / 2)) / 10 ** decimals;
    return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} number */
export function bytes(number) {
    return scaled(number, format.bytes);
}

/** @param {number} number A power of two, or a small multiple of one. */
export function roundBytes(number) {
    return bytes(number).replace(/\.0+ /, " ");
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
    return scaled(nanoseconds, format.time);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function many(number, noun) {
    return `${count(number)} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/**
 * @param {number} size
 * @param {number} blocks
 */
export function amount(size, blocks) {
    return `${bytes(size)} in ${many(blocks, "block")}`;
}

/**
 * Gives 0% and 100% only where they are exact.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
    if (!part || !whole) return "0%";
    if (part === whole) return "100%";
    const text = ((100 * part) / whole).toFixed(1);
    return text === "0.0" ? "<0.1%" : text === "100.0" ? ">99.9%" : `${text}%`;
}

/**
 * A time as a filter takes it, such as 1.5ms.
 * @param {number} time
 * @param {number} resolution Digits that are worth less than this are left out.
 */
export function spellTime(time, resolution) {
    const unit = time >= 1e9 ? "s" : time >= 1e6 ? "ms" : time >= 1e3 ? "us" : "ns";
    const size = format.time_units[unit];
    const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, resolution)) - 1e-9));
    return `${Number((time / size).toFixed(decimals))}${unit}`;
}

/**
 * The same for a reader: 1.5 ms.
 * @param {number} time
 * @param {number} resolution
 */
export function showTime(time, resolution) {
    return time ? spellTime(time, resolution).replace(/[a-z]+/, " $&").replace("us", "µs") : "0";
}

/**
 * @param {Span} span
 * @param {number} [resolution]
 */
export function spellSpan([start, end], resolution = (end - start) / 1000) {
    return `${spellTime(start, resolution)}..${spellTime(end, resolution)}`;
}

/** @param {string} text */
function parseTime(text) {
    const [, digits, unit] = /^\s*(\d+\.?\d*|\.\d+)\s*([a-zµ]*)\s*$/.exec(text.toLowerCase()) ?? [];
    return Math.round(Number(digits) * format.time_units[unit]);
}

/**
 * @param {string} text A..B, A.., ..B, A or A#N.
 * @param {number} duration Stands in for an open end.
 * @returns {Span | null}
 */
export function parseSpan(text, duration) {
    const [first, last = first, ...more] = text.replace(/#\d+$/, "").split("..");
    const start = first ? parseTime(first) : 0;
    const end = last ? parseTime(last) : duration;
    return text && !more.length && start <= end ? [start, end] : null;
}

/** @param {string} text */
export function capitalized(text) {
    return text[0].toUpperCase() + text.slice(1);
}

/** @param {string} path */
export function basename(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}
