/* The tabs, and the panel of the chosen one. A new tab is a row of TABS. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, emptyState, fill, html, keepingFocus, note, part } from "heapsake/base/dom.js";
import { drawChanges } from "heapsake/tabs/changes-panel.js";
import { functionsPanel, pathsPanel, shortLivedPanel, sitesPanel } from "heapsake/tabs/code-tables.js";
import { findingsPanel } from "heapsake/tabs/findings-panel.js";
import { drawFlame } from "heapsake/tabs/flame-panel.js";
import { ownersPanel, phasesPanel, sizesPanel, threadsPanel } from "heapsake/tabs/group-tables.js";
import { holdersPanel } from "heapsake/tabs/holders-panel.js";
import { residentPanel } from "heapsake/tabs/resident-panel.js";
import { typesPanel } from "heapsake/tabs/types-panel.js";

/**
 * @typedef {object} Tab
 * @property {string} key
 * @property {string} title
 * @property {(page: Page, host: HTMLElement, own: any) => void} draw
 * @property {string} [waiting] A tab with this has a document of its own, named as its key. This is shown
 *     until the server has made that.
 */

/** @type {(content: (page: Page, own: any) => Child[]) => Tab["draw"]} */
const showing = (content) => (page, host, own) => fill(host, content(page, own));

/** @type {Tab[]} */
const TABS = [
    { key: "findings", title: "Findings", draw: showing(findingsPanel), waiting: "Looking for what stands out…" },
    { key: "flame", title: "Flame graph", draw: drawFlame },
    { key: "changes", title: "Changes", draw: drawChanges, waiting: "Comparing…" },
    { key: "functions", title: "Functions", draw: showing(functionsPanel) },
    { key: "sites", title: "Call sites", draw: showing(sitesPanel) },
    { key: "paths", title: "Hot paths", draw: showing(pathsPanel) },
    { key: "short-lived", title: "Short-lived", draw: showing(shortLivedPanel) },
    { key: "sizes", title: "Sizes", draw: showing(sizesPanel) },
    { key: "phases", title: "Phases", draw: showing(phasesPanel) },
    { key: "owners", title: "Owners", draw: showing(ownersPanel) },
    { key: "threads", title: "Threads", draw: showing(threadsPanel) },
    { key: "types", title: "Types", draw: showing(typesPanel) },
    { key: "holders", title: "Holders", draw: showing(holdersPanel) },
    { key: "resident", title: "Resident", draw: showing(residentPanel), waiting: "Loading…" },
];

/** What a URL that names no tab shows. */
const FLAME = TABS.findIndex(({ key }) => key === "flame");

/**
 * Keeps the panel tall enough that the page does not scroll when its content gets shorter.
 * @param {HTMLElement} panel
 */
function holdScroll(panel) {
    const { top, bottom } = panel.getBoundingClientRect();
    const margin = part("main").getBoundingClientRect().bottom - bottom;
    // A pixel too few would move a scrolled page, and one too many give a short page a scroll bar.
    const round = scrollY > 0 ? Math.ceil : Math.floor;
    panel.style.minHeight = `${Math.max(0, round(innerHeight - top - margin))}px`;
}

/**
 * After a click far down a long panel, scrolls back up if the new content would be out of sight.
 * @param {HTMLElement} panel
 * @param {boolean} switched To another tab.
 */
function bringIntoSight(panel, switched) {
    const end = panel.lastElementChild?.getBoundingClientRect().bottom ?? 0;
    if (panel.getBoundingClientRect().top >= 0 || (!switched && end > innerHeight / 2)) return;
    part("tabs").scrollIntoView();
    holdScroll(panel);
}

export class Tabs {
    #page;
    #buttons;
    #drawn = -1;

    /** @param {Page} page */
    constructor(page) {
        this.#page = page;
        this.#buttons = TABS.map(({ key, title }, i) => {
            const tab = button(title, () => page.set({ tab: key }),
                { role: "tab", id: `tab-${i}`, "aria-controls": "panel" });
            tab.addEventListener("keydown", (event) => {
                const next = new Map([["ArrowLeft", i - 1], ["ArrowRight", i + 1], ["Home", 0], ["End", -1]])
                    .get(event.key);
                if (next === undefined || event.altKey || event.metaKey) return;
                event.preventDefault();
                const target = this.#buttons[(next + TABS.length) % TABS.length];
                target.focus();
                target.click();
            });
            return tab;
        });
        fill(part("tabs"), this.#buttons);
    }

    /**
     * @param {HTMLElement} panel
     * @param {Tab} tab
     */
    #fill(panel, tab) {
        const page = this.#page;
        const own = tab.waiting ? page.source.tabDocument(tab.key) : null;
        panel.setAttribute("aria-busy", `${own instanceof Promise}`);
        if (!(own instanceof Promise)) {
            tab.draw(page, panel, own);
            return;
        }
        const placeholder = emptyState(note(tab.waiting));
        fill(panel, [placeholder]);
        own.then(() => placeholder.isConnected && keepingFocus(() => this.#fill(panel, tab)), (error) => {
            if (!placeholder.isConnected) return;
            fill(panel, [html("p", { class: "notice bad", role: "alert" }, `Nothing to show: ${error.message}`)]);
            panel.setAttribute("aria-busy", "false");
        });
    }

    draw() {
        const named = TABS.findIndex(({ key }) => key === this.#page.state.get("tab"));
        const chosen = named < 0 ? FLAME : named;
        this.#buttons.forEach((tab, i) => {
            tab.setAttribute("aria-selected", `${i === chosen}`);
            tab.tabIndex = i === chosen ? 0 : -1;
        });
        const panel = part("panel");
        panel.setAttribute("aria-labelledby", `tab-${chosen}`);
        holdScroll(panel);
        this.#fill(panel, TABS[chosen]);
        bringIntoSight(panel, chosen !== this.#drawn);
        this.#drawn = chosen;
    }
}
