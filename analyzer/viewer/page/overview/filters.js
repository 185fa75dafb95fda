/* The form that sets filters, and a chip for each that is set. */
/** @import {Page} from "heapsake/state/page.js" */
import { button, fill, html, note, part } from "heapsake/base/dom.js";
import { many } from "heapsake/base/format.js";
import { FILTER_TITLES, REPEATING } from "heapsake/state/url-state.js";
import { queryOf } from "heapsake/state/view-source.js";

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

/**
 * @param {Page} page
 * @param {string} key
 * @returns {[value: string, text: string][] | undefined} Undefined if the filter takes any text.
 */
function optionsOf({ labels, source: { whole } }, key) {
    const groups = { "in-phase": whole.phases, owner: whole.owners, thread: whole.threads, process: whole.processes };
    return new Map(Object.entries(groups)).get(key)?.map(({ name }) => [name, labels.get(`${key} ${name}`) ?? name]);
}

export class Filters {
    #page;
    #form = part("filter-form");
    #toggle = part("filter-toggle");
    /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
    #fields = new Map();
    /** @type {string | null} */
    #shown = null;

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
        const options = optionsOf(page, key)?.filter(([value]) => page.canFilter(key, value));
        const field = options
            ? html("select", { id, disabled: !options.length }, html("option", { value: "" }, "any"),
                options.map(([value, text]) => html("option", { value }, text)))
            : html("input", { id, disabled: !page.source.served, placeholder: EXAMPLES.get(key),
                autocomplete: "off", spellcheck: "false" });
        if (options)
            field.addEventListener("change", () => {
                if (page.source.served) this.#apply();
                else if (field.value) page.filter(key, field.value);
                else page.set({ [key]: null });
            });
        this.#fields.set(key, field);
        return field;
    }

    #apply() {
        let { state } = this.#page;
        for (const [key, field] of this.#fields) {
            const value = field instanceof HTMLInputElement ? field.value.trim() : field.value;
            if (value) state = state.withFilter(key, value);
            else if (!REPEATING.has(key)) state = state.with({ [key]: null });
        }
        this.#shown = null;
        this.#page.go(state);
    }

    /** Overwrites the fields only when the filters change, so that a redraw keeps what is being typed. */
    #fillForm() {
        const { state } = this.#page;
        const query = queryOf(state.filters);
        if (query === this.#shown) return;
        this.#shown = query;
        for (const [key, field] of this.#fields) {
            const value = REPEATING.has(key) ? "" : state.get(key) ?? "";
            field.value = value;
            // A URL can name what the list does not, such as a thread by its name.
            if (field instanceof HTMLSelectElement && field.value !== value)
                field.append(html("option", { value, selected: true }, value));
        }
    }

    draw() {
        const page = this.#page;
        const { filters } = page.state;
        const resettable = filters.length > 0 || page.state.get("window") !== null;
        this.#fillForm();
        fill(part("chips"), [
            ...filters.map(([key, value]) => html("span", { class: "chip" },
                html("span", { class: "faint" }, FILTER_TITLES.get(key)),
                html("span", { class: "value", title: value }, value),
                button("×", () => page.go(page.state.withoutFilter(key, value)),
                    { "aria-label": `Remove the filter ${FILTER_TITLES.get(key)} ${value}` }))),
            !filters.length && html("span", { class: "faint" }, "Every block of the run is selected."),
            resettable && button("Reset", () => page.go(page.state.withoutFilters().with({ window: null })),
                { class: "link" }),
        ]);
        fill(part("filter-error"), [html("strong", {}, "No figures: "), page.error]).hidden = !page.error;
    }
}
