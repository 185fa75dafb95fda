/* The tabs, and the panel of the chosen one. A new tab is a row of TABS. */
/** @import {Child} from "heapsake/base/dom.js" */
/** @import {Page} from "heapsake/state/page.js" */
import { button, fill, part } from "heapsake/base/dom.js";
import { functionsPanel, pathsPanel, shortLivedPanel, sitesPanel } from "heapsake/tabs/code-tables.js";
import { drawFlame } from "heapsake/tabs/flame-panel.js";
import { ownersPanel, phasesPanel, sizesPanel, threadsPanel } from "heapsake/tabs/group-tables.js";
import { holdersPanel } from "heapsake/tabs/holders-panel.js";

/** @typedef {(page: Page, host: HTMLElement) => void} Draw */

/** @type {(content: (page: Page) => Child[]) => Draw} */
const showing = (content) => (page, host) => fill(host, content(page));

/** @type {{key: string | null, title: string, draw: Draw}[]} */
const TABS = [
    { key: null, title: "Flame graph", draw: drawFlame },
    { key: "functions", title: "Functions", draw: showing(functionsPanel) },
    { key: "sites", title: "Call sites", draw: showing(sitesPanel) },
    { key: "paths", title: "Hot paths", draw: showing(pathsPanel) },
    { key: "short-lived", title: "Short-lived", draw: showing(shortLivedPanel) },
    { key: "sizes", title: "Sizes", draw: showing(sizesPanel) },
    { key: "phases", title: "Phases", draw: showing(phasesPanel) },
    { key: "owners", title: "Owners", draw: showing(ownersPanel) },
    { key: "threads", title: "Threads", draw: showing(threadsPanel) },
    { key: "holders", title: "Holders", draw: showing(holdersPanel) },
];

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

    draw() {
        const chosen = Math.max(0, TABS.findIndex(({ key }) => key === this.#page.state.get("tab")));
        this.#buttons.forEach((tab, i) => {
            tab.setAttribute("aria-selected", `${i === chosen}`);
            tab.tabIndex = i === chosen ? 0 : -1;
        });
        const panel = part("panel");
        panel.setAttribute("aria-labelledby", `tab-${chosen}`);
        holdScroll(panel);
        TABS[chosen].draw(this.#page, panel);
        bringIntoSight(panel, chosen !== this.#drawn);
        this.#drawn = chosen;
    }
}
