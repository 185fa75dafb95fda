/* The page shows the figures that the terminal's commands give. */
import assert from "node:assert/strict";

import { FIGURES, both, file, pick, served, sorted, sumOf } from "./driver.js";

both("totals, phases and owners are those of the report", "snapshot", async (viewer) => {
    const { totals, phases, owners } = viewer.process;
    assert.deepEqual(pick(await viewer.figures(), ...FIGURES),
        { ...pick(totals, ...FIGURES), bytes_at_peak: totals.peak_bytes });

    await viewer.tab("Phases");
    const ofPhase = ["name", "allocations", "allocated_bytes", "peak_bytes", "retained_bytes", "unfreed_bytes"];
    assert.deepEqual(sorted((await viewer.rows("Phases")).filter(({ name }) => name !== "(none)"), ofPhase),
        sorted(phases.map((phase) => ({ ...phase, name: phase.path })), ofPhase));

    await viewer.tab("Owners");
    const ofOwner = ["name", "allocations", "allocated_bytes", "peak_bytes", "unfreed_bytes"];
    assert.deepEqual(sorted(await viewer.rows("Owners"), ofOwner),
        sorted(Object.entries(owners).map(([name, owner]) => ({ ...owner, name })), ofOwner));

    for (const tab of ["Sizes", "Threads"]) {
        await viewer.tab(tab);
        const rows = await viewer.rows(tab);
        for (const key of ["allocations", "allocated_bytes"])
            assert.equal(rows.reduce((sum, row) => sum + row[key], 0), totals[key]);
    }
});

both("a row of a table becomes a filter, and a chip removes it", "snapshot", async (viewer) => {
    const { owners, phases, totals } = viewer.process;
    await viewer.tab("Owners");
    await viewer.click("payloads", "#panel");
    assert.equal((await viewer.figures()).allocated_bytes, owners.payloads.allocated_bytes);
    assert.deepEqual(await viewer.texts("#legend > *"), ["payloads", "All blocks", "RSS"]);
    assert.equal(await viewer.page.locator("#plot .total").count(), 1);
    await viewer.click("Remove the filter Owner payloads");
    assert.equal((await viewer.figures()).allocated_bytes, totals.allocated_bytes);

    await viewer.tab("Phases");
    await viewer.click("replacement", "#panel");
    assert.equal((await viewer.figures()).allocations, phases.find(({ path }) => path === "replacement").allocations);
    await viewer.click("Reset");
    assert.equal((await viewer.figures()).allocations, totals.allocations);
});

served("the form combines filters", "snapshot", async (viewer) => {
    const { page, process } = viewer;
    await viewer.click("Filters");
    await page.getByLabel("Under", { exact: true }).fill("^snapshot_capture$");
    await viewer.press("Enter");
    await page.getByLabel("Not under").fill("make_render_context");
    await page.getByLabel("Hide frames").fill("^main$");
    await viewer.click("Apply");
    assert.deepEqual(await viewer.texts(".chip .value"), ["^snapshot_capture$", "make_render_context", "^main$"]);
    const expected = sumOf(process, "allocated_bytes",
        (names) => names.includes("snapshot_capture") && !names.includes("make_render_context"));
    assert.ok(expected > 0);
    assert.equal((await viewer.figures()).allocated_bytes, expected);
    const labels = (await viewer.boxes("callee")).map(([label]) => label);
    assert.deepEqual(["snapshot_capture", "main"].map((name) => labels.includes(name)), [true, false]);

    await page.getByLabel("Owner", { exact: true }).selectOption("digest");
    await viewer.settled();
    assert.match(await viewer.text("#panel"), /No block matches/);
    await viewer.click("Remove the filters");
    assert.deepEqual(await viewer.texts(".chip"), []);
});

served("a bad filter shows the server's words, and no figures", "snapshot", async (viewer) => {
    viewer.excused = /status of 400/;
    await viewer.click("Filters");
    const size = viewer.page.getByLabel("Size", { exact: true });
    await size.fill("enormous");
    await viewer.press("Enter");
    assert.match(await viewer.text("#filter-error"), /enormous/);
    assert.equal(await viewer.page.locator("#results").isVisible(), false);
    await size.fill("4096");
    await viewer.press("Enter");
    assert.equal(await viewer.page.locator("#filter-error").isVisible(), false);
    const { allocations, allocated_bytes } = await viewer.figures();
    assert.ok(allocations >= 2000);
    assert.equal(allocated_bytes, 4096 * allocations);
});

file("filters that need the server are disabled, and say so", "snapshot", async (viewer) => {
    const { page, process } = viewer;
    await viewer.click("Filters");
    assert.deepEqual(await page.locator("#filter-form :is(input, select):enabled").evaluateAll(
        (fields) => fields.map(({ id }) => id)), ["filter-in-phase", "filter-owner"]);
    assert.match(await viewer.text("#filter-form"), /heapsake view has every filter/);
    await page.getByLabel("Phase", { exact: true }).selectOption("capture");
    await page.getByLabel("Owner", { exact: true }).selectOption("inputs");
    await viewer.settled();
    assert.deepEqual(await viewer.texts(".chip .value"), ["inputs"]);
    assert.equal((await viewer.figures()).allocations, process.owners.inputs.allocations);

    await viewer.drag(0.3, 0.6);
    assert.deepEqual(await viewer.texts("#range button:enabled"), ["Zoom in", "Cancel"]);
    await viewer.open({ size: "4096" });
    assert.match(await viewer.text("#filter-error"), /heapsake view has them/);
    assert.equal(await page.locator("#results").isVisible(), false);
});
