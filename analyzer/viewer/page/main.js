/* Puts the page together, and redraws it whenever the state changes. */
import { hideTip, keepingFocus, part, titleIfCut } from "heapsake/base/dom.js";
import { Filters } from "heapsake/overview/filters.js";
import { drawFigures, drawHeader } from "heapsake/overview/summary.js";
import { TimelineView } from "heapsake/overview/timeline.js";
import { Page } from "heapsake/state/page.js";
import { readEmbedded } from "heapsake/state/view-source.js";
import { Tabs } from "heapsake/tabs/tabs.js";

const page = new Page(readEmbedded("run"), readEmbedded("views"));
const filters = new Filters(page);
const timeline = new TimelineView(page);
const tabs = new Tabs(page);

function draw() {
    hideTip();
    filters.draw();
    // If the filters failed, hide the previous view, or it would look like their result.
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
addEventListener("pointerover", ({ target }) => titleIfCut(target));
drawHeader(page);
page.followUrl();
