/* Puts the page together, and redraws it whenever the state changes. */
import { readEmbedded } from "heapsake/data.js";
import { hideTip, keepingFocus, part } from "heapsake/dom.js";
import { Filters } from "heapsake/filters.js";
import { Page } from "heapsake/page.js";
import { drawFigures, drawHeader } from "heapsake/summary.js";
import { Tabs } from "heapsake/tabs.js";
import { TimelineView } from "heapsake/timeline.js";

const { run, views } = readEmbedded();
const page = new Page(run, views);
const filters = new Filters(page);
const timeline = new TimelineView(page);
const tabs = new Tabs(page);

function draw() {
    hideTip();
    filters.draw();
    // The last view's figures would pass for those of the filters that failed.
    part("results").hidden = page.error !== null;
    if (page.error !== null) return;
    timeline.draw();
    drawFigures(page);
    tabs.draw();
}

/** @param {boolean} busy */
page.onChange = (busy) => {
    if (!busy) keepingFocus(draw);
    part("main").setAttribute("aria-busy", `${busy}`);
};
drawHeader(page);
page.load();
