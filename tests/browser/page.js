/* usage: node page.js TRACES.json
 * Runs every case that needs Chromium, in one browser. */
import { runCases } from "./cases.js";
import { browser } from "./driver.js";
import "./page-figures.js";
import "./page-navigation.js";
import "./page-odd-traces.js";

await runCases(2);
await browser.close();
