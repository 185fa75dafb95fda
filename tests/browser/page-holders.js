/* The tabs about checkpoints: Holders and Types. */
import assert from "node:assert/strict";

import { both, file, served, sorted, sumOf } from "./driver.js";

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

served("leaks and short-lived blocks are listed", "shapes", async (viewer) => {
    assert.equal(await viewer.text("#notices"), "");
    await viewer.tab("Holders");
    assert.deepEqual((await viewer.rows("Leaks")).map((row) => [row.direct_bytes, row.indirect_bytes]),
        viewer.process.leaks.sites.map((site) => [site.direct_bytes, site.indirect_bytes]));
    assert.match(await viewer.text("#panel"), /64 B in 2 blocks leaked: 40 B directly, and 24 B through those/);
    assert.doesNotMatch(await viewer.text("#panel"), /Not listed/);
    assert.match(await viewer.text(".chain >> nth=0"), /nothing \(lost\)/);

    await viewer.tab("Short-lived");
    const [first] = await viewer.rows("Short-lived");
    assert.match(first.site, /^scribble/);
    assert.deepEqual([first.temporary, first.ratio, first.mean], [500, "100%", 32]);
});

file("lost cycles are shown with their loop and their closing edge", "cycles", async (viewer) => {
    await viewer.tab("Holders");
    assert.match(await viewer.text(".cycle strong"), /lost in 500 cycles/);
    assert.deepEqual(await viewer.texts(".cycle .loop"), ["Session ─.connection→ Connection ─.session→ Session "]);
    assert.deepEqual(await viewer.texts(".chain .pointer"), [".connection", ".session", ".buffer"]);
    assert.deepEqual(await viewer.texts(".chain .is-closing .title"), ["back to the first Session: a cycle"]);
    assert.deepEqual(await viewer.texts(".chain th"), ["Leads to", "Root, member and blocks", "Allocated by"]);
    assert.equal((await viewer.rows("Chain tree"))[0].bytes, viewer.process.leaks.bytes);
});

file("the leaks that are not listed are added up", "long", async (viewer) => {
    const rest = viewer.process.leaks.sites.slice(20);
    const size = rest.reduce((sum, site) => sum + site.direct_bytes, 0);
    await viewer.tab("Holders");
    assert.match(await viewer.text("#panel"), new RegExp(`Not listed: ${size} B in ${rest.length} blocks`));
});
