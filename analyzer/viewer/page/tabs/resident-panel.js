/** @import {Page} from "heapsake/state/page.js" */

/** @param {Page} page */
export function residentPanel(page) {
    return [page.run.title];
}
