/* The page shows the figures that the terminal's commands give. */
import assert from "node:assert/strict";

import { both, file, pick, served, sumOf } from "./driver.js";

const FIGURES = ["allocations", "allocated_bytes", "bytes_at_peak", "unfreed_bytes"];

function sorted(rows, keys) {
    return rows.map((row) => keys.map((key) => row[key]).join(" ")).sort();
}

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

both("call sites and functions are those of the report", "snapshot", async (viewer) => {
    const { process, page } = viewer;
    await viewer.tab("Call sites");
    while (await page.locator(".more").count()) await viewer.click("Show more");
    assert.deepEqual(sorted(await viewer.rows("Call sites"), FIGURES), sorted(process.sites, FIGURES));

    await viewer.click("Allocated", "#figures", "radio");
    await viewer.tab("Functions");
    await viewer.click("Total");
    const named = (await viewer.rows("Functions")).filter(({ name }) => !name.includes("+0x"));
    assert.ok(named.some(({ name }) => name === "snapshot_capture"));
    for (const { name, self, total } of named)
        assert.deepEqual([name, self, total], [name, sumOf(process, "allocated_bytes", (names) => names[0] === name),
            sumOf(process, "allocated_bytes", (names) => names.includes(name))]);
    assert.deepEqual(named.map(({ total }) => total), named.map(({ total }) => total).sort((a, b) => b - a));
});

both("a sentinel leads to its holder", "snapshot", async (viewer) => {
    const evicted = viewer.process.checkpoints.find(({ name }) => name === "evicted");
    await viewer.tab("Holders");
    await viewer.click("cleared", "#panel");
    await viewer.click("replay", "#panel");
    assert.match(await viewer.text("[aria-label=Chains]"), /"replay" is not held/);

    await viewer.click("evicted", "#panel");
    const places = ["name", "live", "stack", "static", "mapping", "residue", "live_bytes"];
    assert.deepEqual(sorted(await viewer.rows("Sentinels"), places),
        sorted(Object.entries(evicted.sentinels).map(([name, sentinel]) => ({ ...sentinel, name })), places));
    const reach = ["reachable_blocks", "reachable_bytes", "exclusive_bytes"];
    assert.deepEqual(sorted(await viewer.rows("Named roots"), reach), sorted([evicted.roots.snapshot], reach));
    assert.deepEqual((await viewer.rows("What holds the most")).map((row) => row.retained_bytes),
        evicted.holders.map((entry) => entry.retained_bytes));

    const [{ steps }] = viewer.trace.why.processes[0].chains;
    assert.deepEqual(await viewer.texts(".chain .is-root"), ['root "snapshot"']);
    assert.deepEqual((await viewer.texts(".chain .is-blocks .title")).map((title) => title.replace(/^.* × |,.*$/g, "")),
        steps.map(({ type }) => type));
    assert.deepEqual(await viewer.texts(".chain summary .code:first-child"),
        ["snapshot_capture", "make_render_context", "inputs_new", "payload_new", "payload_new"]);
    assert.deepEqual(await viewer.texts(".chain .pointer"),
        steps.slice(1).map((step) => `.${step.member.replace(/\d+/, "·")}`));
    assert.deepEqual((await viewer.rows("Chain tree")).map((row) => row.bytes).filter(Boolean),
        Array(steps.length + 1).fill(evicted.sentinels.replay.live_bytes));

    await viewer.page.locator(".chain summary").nth(1).click();
    await viewer.click("make_render_context", ".chain");
    assert.deepEqual(await viewer.boxes("run"), [["make_render_context",
        sumOf(viewer.process, "bytes_at_peak", (names) => names.includes("make_render_context"))]]);
});

file("a sentinel's chain is worded as `why` words it", "wrapped", async (viewer) => {
    await viewer.open({ tab: "holders", checkpoint: "0" });
    const [title, ...others] = await viewer.texts("[aria-label=Chains] :is(h3, .note, .title)");
    assert.equal(title, 'Sentinel "name" is held by 1.12 KiB in 1 block');
    assert.match(others.join("\n"), /^1 hit in .*\nmemory mapped by main at wrapped_calls.cpp:\d+\n.*entered at \+/ms);
    for (const text of [title.slice(1), ...others])
        assert.ok(viewer.trace.why.includes(text.replace(/\.$/, "")), `${text} is not in ${viewer.trace.why}`);
});

served("a site is named past wrappers, containers and hidden frames", "wrapped", async (viewer) => {
    const nameOf = async (size, filters) => {
        await viewer.open({ tab: "sites", ...filters });
        return (await viewer.rows("Call sites")).find((row) => row.allocated_bytes === size).site;
    };
    assert.match(await nameOf(1152), /^copy_name(\(\))?wrapped_calls.cpp:\d+← main/);
    assert.match(await nameOf(1152, { hide: "xmalloc" }), /^copy_name/);
    assert.match(await nameOf(1152, { hide: "copy_name" }), /^main/);
    assert.match(await nameOf(777), /^mainwrapped_calls.cpp:\d+/);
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

served("a function leads to a filter if it has a name", "stripped", async (viewer) => {
    await viewer.open({ tab: "functions", figure: "allocated_bytes" });
    const rows = await viewer.rows("Functions");
    const nameless = rows.filter(({ name }) => name.includes("+0x"));
    assert.ok(nameless.length > 0);
    assert.deepEqual(rows.filter(({ filter }) => !filter), nameless);
    await viewer.click("Only under", "#panel");
    assert.equal((await viewer.figures()).allocated_bytes, rows.find(({ filter }) => filter).total);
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
