/** @import {Page} from "heapsake/state/page.js" */

/** @param {Page} page */
export function findingsPanel(page) {
    return [page.run.title];
}
