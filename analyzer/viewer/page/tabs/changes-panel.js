/** @import {Page} from "heapsake/state/page.js" */

/** @param {Page} page */
export function changesPanel(page) {
    return [page.run.title];
}
