/* What is pointed at on the timeline is what gets selected. tests/programs/timeline_shapes.c has the figures. */
import assert from "node:assert/strict";

import { both, file, served } from "./driver.js";

const [BASE, SPIKE] = [2 ** 20, 50_000_000];

/** How far along the plot the first spike is drawn, from 0 to 1. */
function spikeShare({ trace: { timeline: { selected_bytes } } }) {
    return (selected_bytes.findIndex((size) => size >= SPIKE) + 0.5) / selected_bytes.length;
}

async function showsTheSpike(viewer) {
    assert.equal((await viewer.figures()).bytes_at_peak, BASE + SPIKE);
    assert.match(await viewer.text(".figure:has(:checked)"), /^Live then/);
    const [first, second] = await viewer.rows("Call sites");
    assert.deepEqual([first.bytes_at_peak, second.bytes_at_peak], [SPIKE, BASE]);
    assert.match(await viewer.page.locator("#panel tbody tr").first().innerText(), /spike/);
}

served("a click beside a spike of two events selects it, and ranks the tables by it", "spike", async (viewer) => {
    await viewer.open({ tab: "sites", figure: "allocations", "sort-call-sites": "allocated_bytes" });
    const { x, y, width } = await viewer.page.locator("#plot .grid").first().boundingBox();
    await viewer.page.mouse.click(x + spikeShare(viewer) * width + 2, y - 20);
    assert.match(await viewer.text("#tip"), /Live\s+48\.7 MiB/);
    await viewer.click("Live then");
    assert.match(await viewer.text(".chip .value"), /^[\d.]{1,5} m?s$/);
    await showsTheSpike(viewer);

    await viewer.open({ tab: "sites", live: (await viewer.state("live"))[0], size: "2MiB.." });
    assert.equal((await viewer.figures()).bytes_at_peak, SPIKE);
});

served("the arrow keys stop at a spike, and then go on", "spike", async (viewer) => {
    await viewer.open({ tab: "sites" });
    await viewer.page.locator("#plot").focus();
    const pages = Math.ceil(10 * spikeShare(viewer) - 0.2) - 1;
    await viewer.press("Home", ...Array(pages).fill("PageDown"));
    const atSpike = async () => /48\.7 MiB/.test(await viewer.text("#tip"));
    for (let presses = 0; !await atSpike(); presses++) {
        assert.ok(presses < 15, "the cursor passed the spike");
        await viewer.press("ArrowRight");
    }
    await viewer.press("ArrowRight");
    assert.equal(await atSpike(), false);
    await viewer.press("ArrowLeft", "l");
    await showsTheSpike(viewer);
});

async function clickBand(viewer, path) {
    const { start_ns, end_ns } = viewer.trace.timeline.phases.find((band) => band.path === path);
    await viewer.open({ tab: "phases", window: `${start_ns}ns..${end_ns}ns` });
    const { x, y, width, height } = await viewer.page.locator("#plot .band-name", { hasText: path }).boundingBox();
    await viewer.page.mouse.click(x + width / 2, y + height / 2);
}

served("a phase's band selects its own blocks, and no neighbour's", "phases", async (viewer) => {
    for (const [path, blocks] of [["before", 5], ["own", 7], ["GET /api/users", 11]]) {
        await clickBand(viewer, path);
        await viewer.click("Allocated in it");
        assert.deepEqual((await viewer.rows("Phases")).map(({ name, allocations }) => [name, allocations]),
            [[path, blocks]]);
    }
    await clickBand(viewer, "own");
    await viewer.click("Live throughout");
    assert.equal((await viewer.figures()).bytes_at_peak, 5 * 1000);
});

both("a slash in a phase's name nests nothing", "phases", async (viewer) => {
    await viewer.tab("Phases");
    const rows = (await viewer.rows("Phases")).filter(({ name }) => name !== "(none)")
        .map(({ name, allocations }) => [name.replace("never ended", ""), allocations]);
    assert.deepEqual(rows.sort(), viewer.process.phases.map(({ path, allocations }) => [path, allocations]).sort());
    for (const [name, blocks] of [["GET /api", 2], ["GET /api/users", 11]]) {
        await viewer.open({ tab: "phases" });
        await viewer.click(name, "#panel");
        assert.equal((await viewer.figures()).allocations, blocks);
    }
});

file("every lane of phases can be shown, and one that never ended is marked", "phases", async (viewer) => {
    const { start_ns } = viewer.trace.timeline.phases.find(({ depth }) => depth === 7);
    await viewer.open({ tab: "phases", window: `${start_ns}ns..` });
    const levels = (count) => Array.from({ length: count }, (_, i) => `level/${i + 1}, never ended`);
    assert.deepEqual(await viewer.texts("#plot .band-name"), levels(6));
    await viewer.click("Show 2 more lanes of phases");
    assert.deepEqual(await viewer.texts("#plot .band-name"), levels(8));
    assert.equal(await viewer.page.locator("#plot .band.unfinished").count(), 8);
    assert.deepEqual(await viewer.texts("#panel .badge"), Array(8).fill("never ended"));
});

file("a name that is cut has the whole in its tooltip", "phases", async (viewer) => {
    const name = Object.keys(viewer.process.owners).find((owner) => owner.length > 100);
    await viewer.tab("Owners");
    for (const place of ["#legend", "#panel"]) {
        const label = viewer.page.locator(`${place} .link`, { hasText: "an owner" });
        assert.ok(await label.evaluate((element) => element.scrollWidth > element.clientWidth));
        assert.ok((await label.getAttribute("title")).includes(name));
    }
    // This one is cut, and is no link.
    await viewer.page.locator("#legend").evaluate((legend, text) => {
        legend.append(Object.assign(document.createElement("span"), { textContent: text }));
    }, name);
    await viewer.page.locator("#legend > span").last().hover();
    assert.equal(await viewer.page.locator("#legend > span").last().getAttribute("title"), name);
});

served("the time that a cap has dropped is unknown, and not an empty heap", "capped", async (viewer) => {
    const { dropped, combined_peak_bytes } = viewer.trace.report;
    assert.ok(combined_peak_bytes >= 40 * BASE && (await viewer.figures()).bytes_at_peak < BASE);
    assert.match(await viewer.text("#facts"), /peak 40\.0 MiB/);
    assert.match(await viewer.text(".figure:has(:checked)"), /^At recent peak/);
    await viewer.open({ window: `..${dropped.until_us}us` });
    assert.match(await viewer.text("#plot"), /unknown: --max-size dropped these events/);
    await viewer.drag(0.3, 0.6);
    assert.match(await viewer.text("#tip"), /live bytes are unknown/);
    assert.deepEqual(await viewer.texts("#range button:enabled"), ["Zoom in", "Cancel"]);
});
