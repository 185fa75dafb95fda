/* The form that sets filters, and a chip for each that is set. */
/** @import {Page} from "heapsake/state/page.js" */
import { button, fill, html, note, part } from "heapsake/base/dom.js";
import { many, parseSpan, showTime } from "heapsake/base/format.js";
import { fits } from "heapsake/state/page.js";
import { FILTER_TITLES, REPEATING } from "heapsake/state/url-state.js";

/** @type {[legend: string, keys: string[], help: string][]} */
const SECTIONS = [
    ["Who", ["in-phase", "owner", "thread", "process"], ""],
    ["When", ["allocated", "freed", "live"], "Live takes a time, a range to live throughout, peak or end."],
    ["Block", ["size", "lifetime"], "A range is A..B, A.. or ..B. A time needs a unit, from ns to h."],
    ["Code", ["under", "not-under", "hide"], "Part of a function, file or module, with * ^ $. Each adds to those set."],
];

const EXAMPLES = new Map([
    ["allocated", "10ms..1.5s"], ["freed", "2s.."], ["live", "peak"], ["size", "4KiB..1MiB"],
    ["lifetime", "..100us"], ["under", "^parse_"], ["not-under", "libcrypto"], ["hide", "^std::"],
]);

const TIMED = new Set(["allocated", "freed", "live", "lifetime"]);

/**
 * Whether a filter has a time other than 0 with no unit. The analyzer takes that as seconds.
 * @param {string} key
 * @param {string} value
 */
function lacksUnit(key, value) {
    return TIMED.has(key) && value.split("#")[0].split("..").some((time) => Number(time) > 0);
}

/**
 * The timeline sets filters to the nanosecond, which a chip rounds. What a user would type stays as it is.
 * @param {string} key
 * @param {string} value
 */
function roundedTimes(key, value) {
    const span = TIMED.has(key) && /\.\d{5}|#/.test(value) && !value.endsWith("..") && parseSpan(value, 0);
    if (!span) return null;
    const resolution = (span[1] - span[0] || span[0] / 10) / 100;
    return [...new Set(span.map((time) => showTime(time, resolution)))].join(" – ");
}

/**
 * A chosen process limits the phases, owners and threads to its own.
 * @param {Page} page
 * @param {string} key
 * @returns {string[] | undefined} Undefined if the filter takes any text.
 */
function optionsOf(page, key) {
    const { phases, owners, threads, processes } = page.source.whole;
    const groups = new Map(Object.entries({ "in-phase": phases, owner: owners, thread: threads, process: processes }));
    const limited = page.scope !== null && page.source.served;
    return groups.get(key)?.map(({ name }) => name).filter((value) =>
        page.canFilter(key, value) && (!limited || page.processes.some((process) => fits(process, key, value))));
}

export class Filters {
    #page;
    #form = part("filter-form");
    #toggle = part("filter-toggle");
    /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
    #fields = new Map();
    /** @type {Map<string, string>} The state's value of each filter, when its field last agreed with it. */
    #shown = new Map();
    /** @type {string | null | undefined} The process whose options the lists have. */
    #listed;

    /** @param {Page} page */
    constructor(page) {
        this.#page = page;
        const { served, leftOut } = page.source;
        fill(this.#form, [
            ...SECTIONS.map(([legend, keys, help]) => html("fieldset", {},
                html("legend", {}, legend),
                keys.map((key) => html("div", { class: "field" },
                    html("label", { for: `filter-${key}` }, FILTER_TITLES.get(key)), this.#field(key))),
                served && help && note(help))),
            html("div", { class: "form-end" }, served
                ? html("button", { class: "primary" }, "Apply")
                : note("This file has a view for one phase, owner or process at a time",
                    leftOut > 0 && `, but for ${many(leftOut, "view")} left out`, ". ",
                    html("code", {}, "heapsake view"), " has every filter, and combines them.")),
        ]);
        this.#form.addEventListener("submit", (event) => {
            event.preventDefault();
            this.#apply();
        });
        this.#form.addEventListener("keydown", (event) => {
            if (event.key !== "Escape") return;
            this.#open(false);
            this.#toggle.focus();
        });
        this.#toggle.addEventListener("click", () => this.#open(this.#form.hidden));
    }

    /** @param {boolean} open */
    #open(open) {
        this.#form.hidden = !open;
        this.#toggle.setAttribute("aria-expanded", `${open}`);
    }

    /** @param {string} key */
    #field(key) {
        const page = this.#page;
        const id = `filter-${key}`;
        const field = optionsOf(page, key) ? html("select", { id })
            : html("input", { id, disabled: !page.source.served, placeholder: EXAMPLES.get(key),
                autocomplete: "off", spellcheck: "false" });
        if (field instanceof HTMLSelectElement)
            field.addEventListener("change", () => {
                if (page.source.served) this.#apply({ [key]: field.value || null });
                else if (field.value) page.filter(key, field.value);
                else page.set({ [key]: null });
            });
        else field.addEventListener("input", () => field.setCustomValidity(""));
        this.#fields.set(key, field);
        return field;
    }

    /**
     * Applies what has been typed, unless a time lacks its unit.
     * @param {Record<string, string | null>} chosen From a list.
     */
    #apply(chosen = {}) {
        let state = this.#page.state.with(chosen);
        const typed = [...this.#fields].filter(([, field]) => field instanceof HTMLInputElement);
        for (const [key, field] of typed) {
            const value = field.value.trim();
            if (lacksUnit(key, value) && value !== state.get(key)) {
                field.setCustomValidity("A time needs a unit: ns, us, ms, s, m or h.");
                field.reportValidity();
                return;
            }
            if (value) state = state.withFilter(key, value);
            else if (!REPEATING.has(key)) state = state.with({ [key]: null });
        }
        for (const [key, field] of typed) {
            if (REPEATING.has(key)) field.value = "";
            else this.#shown.set(key, state.get(key) ?? "");
        }
        this.#page.refilter(state);
    }

    /** Overwrites a field only when its own filter changes, so that an answer never erases what is being typed. */
    #fillForm() {
        const page = this.#page;
        for (const [key, field] of this.#fields) {
            const value = REPEATING.has(key) ? "" : page.state.get(key) ?? "";
            const changed = value !== (this.#shown.get(key) ?? "");
            this.#shown.set(key, value);
            if (field instanceof HTMLInputElement) {
                if (!changed) continue;
                field.value = value;
                field.setCustomValidity("");
            } else if (changed || field.value !== value || this.#listed !== page.scope) {
                // A URL can name what the list does not, such as a thread by its name.
                const options = [...new Set(["", ...optionsOf(page, key) ?? [], value])];
                fill(field, options.map((one) =>
                    html("option", { value: one, selected: one === value }, one ? page.label(key, one) : "any")));
                field.disabled = options.length === 1;
            }
        }
        this.#listed = page.scope;
    }

    /**
     * @param {string} key
     * @param {string} value
     */
    #chip(key, value) {
        const page = this.#page;
        const [title, text] = [FILTER_TITLES.get(key), page.label(key, value)];
        return html("span", { class: "chip" },
            html("span", { class: "faint" }, title),
            html("span", { class: "value", title: text }, roundedTimes(key, value) ?? text),
            lacksUnit(key, value) && html("span", { class: "faint" }, "(seconds)"),
            button("×", () => page.go(page.state.withoutFilter(key, value)),
                { "aria-label": `Remove the filter ${title} ${text}` }));
    }

    draw() {
        const page = this.#page;
        const { filters } = page.state;
        const resettable = filters.length > 0 || page.state.get("window") !== null;
        this.#fillForm();
        fill(part("chips"), [
            ...filters.map(([key, value]) => this.#chip(key, value)),
            !filters.length && html("span", { class: "faint" }, "Every block of the run is selected."),
            resettable && button("Reset", () => page.go(page.state.withoutFilters().with({ window: null })),
                { class: "link" }),
        ]);
        fill(part("filter-error"), [html("strong", {}, "No figures: "), page.error]).hidden = !page.error;
    }
}
