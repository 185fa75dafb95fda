/* usage: node page.js TRACES.json SCRIPT...
 * Runs the cases of those scripts, in one browser. */
import { runCases } from "./cases.js";
import { browser } from "./driver.js";

for (const script of process.argv.slice(3)) await import(`./${script}`);
await runCases(2);
await browser.close();
