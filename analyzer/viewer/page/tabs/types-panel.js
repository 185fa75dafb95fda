/** @import {Page} from "heapsake/state/page.js" */

/** @param {Page} page */
export function typesPanel(page) {
    return [page.run.title];
}
