/* Hostile names, and traces that lack something. */
import assert from "node:assert/strict";

import { TABS, both, file, served } from "./driver.js";

/** The trace has one name for its function, phase, owner, sentinel, root and checkpoint. */
async function staysText(viewer) {
    const { page, trace: { name } } = viewer;
    const shows = async (selector) => assert.ok((await viewer.texts(selector)).some((text) => text.includes(name)),
        `${selector} lacks the name: ${await viewer.texts(selector)}`);
    const scripts = await page.locator("script:not([type='application/json'])").count();
    for (const selector of ["h1", "#notices", "#legend"]) await shows(selector);

    await viewer.tab("Phases");
    await viewer.click(name, "#panel");
    // A file has no view for an owner that is the only one.
    if (viewer.mode === "served") await viewer.click(name, "#legend");
    assert.deepEqual(await viewer.texts(".chip .value"), viewer.mode === "served" ? [name, name] : [name]);
    await viewer.tab("Flame graph");
    assert.equal((await viewer.figures()).allocated_bytes, 100);
    await page.locator(".box.callee").first().click({ modifiers: ["Shift"] });
    await page.reload();
    await viewer.settled();
    assert.deepEqual(await viewer.boxes("run"), [[name, 100]]);
    await page.mouse.move(0, 0);
    await page.locator(".box.run").hover();
    await shows("#tip");

    for (const tab of ["Functions", "Call sites", "Hot paths", "Owners", "Phases", "Holders"]) {
        await viewer.tab(tab);
        await shows("#panel td");
        assert.deepEqual([await page.locator("script:not([type='application/json'])").count(),
            await page.locator("img, b").count()], [scripts, 0]);
    }
    assert.deepEqual(await viewer.texts(".chain .is-root"), [`root "${name}"`]);
    assert.equal((await viewer.rows("Named roots"))[0].reachable_bytes, 100);
}

both("markup in names stays text", "markup", staysText);
both("__proto__ is a name like any other", "proto", staysText);
both("names that are not UTF-8 are spelled out", "bytes", staysText);

async function panels(viewer) {
    const texts = new Map();
    for (const tab of TABS) {
        await viewer.tab(tab);
        texts.set(tab, await viewer.text("#panel"));
        assert.doesNotMatch(await viewer.text("body"), /undefined|NaN|\[object|Infinity/);
    }
    return texts;
}

file("a trace with no stacks says so", "stackless", async (viewer) => {
    assert.match(await viewer.text("#notices"), /No stacks/);
    assert.deepEqual(await viewer.boxes("callee"), [["(no stack)", viewer.process.totals.peak_bytes]]);
    assert.match((await panels(viewer)).get("Holders"), /no checkpoint/);
});

file("a sampled trace says that it has estimates", "sampled", async (viewer) => {
    assert.match(await viewer.text("#notices"), /Estimates/);
    assert.equal((await viewer.figures()).allocated_bytes, viewer.process.totals.allocated_bytes);
    for (const text of await viewer.texts("label.figure")) assert.match(text, /estimated≈ /);
    assert.match(await viewer.text("#facts"), /peak ≈/);
});

both("a sampled trace does not claim to know what is short-lived", "ring", async (viewer) => {
    await viewer.open({ tab: "owners", figure: "temporary" });
    assert.deepEqual(await viewer.texts(".figure.missing > *"), ["Short-lived", "not available with --sample"]);
    assert.equal((await viewer.rows("Owners"))[0].temporary, undefined);
    await viewer.tab("Short-lived");
    assert.equal(await viewer.page.locator("#panel table").count(), 0);
    assert.match(await viewer.text("#panel"), /sample/);
});

async function emptyPanelsSay(viewer, words) {
    const texts = await panels(viewer);
    for (const tab of ["Flame graph", "Functions", "Call sites", "Hot paths", "Sizes", "Owners"])
        assert.match(texts.get(tab), words);
    assert.doesNotMatch([...texts.values()].join(), /allocated nothing/);
}

file("a trace with no sample says so", "unsampled", (viewer) => emptyPanelsSay(viewer, /^No block was sampled/));
file("a trace that is cut before any block says so", "cut", (viewer) => emptyPanelsSay(viewer, /^The trace is cut/));

file("an incomplete trace says why", "killed", async (viewer) => {
    const reasons = viewer.trace.report.incomplete_reasons;
    assert.ok(reasons.length > 0);
    assert.deepEqual(await viewer.texts(".notice.bad:visible"),
        reasons.map((reason) => `The trace is incomplete: ${reason}.`));
});

file("a run with no allocation has empty panels that say so", "idle", async (viewer) => {
    const texts = await panels(viewer);
    for (const tab of ["Flame graph", "Functions", "Call sites", "Hot paths", "Sizes"])
        assert.equal(texts.get(tab), "The run allocated nothing.");
});

file("a process that execs counts once", "exec", async (viewer) => {
    assert.equal(viewer.trace.report.processes.length, 2);
    assert.match(await viewer.text("#facts"), /iB · 1 thread$/);
});

both("one process of several can be chosen", "family", async (viewer) => {
    const { processes, combined_peak_bytes } = viewer.trace.report;
    assert.equal((await viewer.figures()).bytes_at_peak, combined_peak_bytes);
    const { pid, totals } = processes.at(-1);
    await viewer.tab("Threads");
    await viewer.click(`workers (${pid})`, "[aria-label=Processes]");
    const { allocations, bytes_at_peak } = await viewer.figures();
    assert.deepEqual([allocations, bytes_at_peak], [totals.allocations, totals.peak_bytes]);
});

served("inherited blocks have a row among the threads, but no filter", "forked", async (viewer) => {
    await viewer.tab("Threads");
    const names = (await viewer.rows("Threads")).map(({ name }) => name);
    const threads = names.filter((name) => name !== "(inherited)");
    assert.equal(threads.length, names.length - 1);
    assert.deepEqual(await viewer.texts("[aria-label=Threads] .link"), threads);
    assert.deepEqual((await viewer.texts("#filter-thread option")).sort(), ["any", ...threads].sort());
    await viewer.click(threads[0], "[aria-label=Threads]");
    assert.deepEqual((await viewer.rows("Threads")).map(({ name }) => name), [threads[0]]);
});
