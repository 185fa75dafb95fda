/* usage: node page.js TRACES.json SCRIPT...
 * Runs the cases of those scripts, in one browser. */
import { runCases } from "./cases.js";
import { browser, browserName } from "./driver.js";

for (const script of process.argv.slice(3)) await import(`./${script}`);
// Firefox gives the focus to one tab at a time.
await runCases(browserName === "firefox" ? 1 : 2);
await browser.close();
