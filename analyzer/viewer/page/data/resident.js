/* The types of what the analyzer says of the RSS; see analyzer/viewer/resident_document.c. */
/** @import {Stack} from "heapsake/data/code.js" */

/**
 * @typedef {"live_bytes" | "overhead_bytes" | "pinned_bytes" | "kept_bytes" | "stack_bytes" | "mapping_bytes"
 *     | "static_bytes" | "file_bytes" | "shim_bytes" | "unexplained_bytes"} PartKey
 * @typedef {{key: PartKey, title: string, meaning: string}} Part
 * @typedef {{bytes_by_eighths: number[], cell_bytes: number, cells: number[]}} Occupancy
 * @typedef {Stack & {pinned_bytes: number, blocks: number, bytes: number}} PinningSite
 * @typedef {Record<PartKey | "total_bytes", number> & {pinning_sites: PinningSite[], advice: {text: string}[],
 *     occupancy: Occupancy}} Resident As in `report --json`.
 */

/**
 * The RSS at one checkpoint.
 * @typedef {object} Division
 * @property {number} time_ns
 * @property {Resident} resident
 * @property {(Stack & {bytes: number})[]} mappings
 * @property {string} largest_parts
 * @property {string | null} unexplained
 * @property {string | null} absent_blocks
 * @property {string | null} topmost_site
 * @property {string | null} why_no_pages If its occupancy is empty.
 */

/**
 * @typedef {object} ResidentProcess
 * @property {string} key
 * @property {string} name
 * @property {number} first_ns The time of its most telling checkpoint.
 * @property {boolean} asked `report --checkpoint` chose that one.
 * @property {string | null} missed_peak
 * @property {Division[]} divisions
 */

/**
 * @typedef {object} Residence
 * @property {Part[]} parts
 * @property {ResidentProcess[]} processes Those that know their RSS at some checkpoint, the main one first.
 * @property {string | null} why_unknown If there is none.
 */

export {};
