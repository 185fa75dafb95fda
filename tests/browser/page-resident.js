/* The Resident tab, against what `heapsake report` says. */
import assert from "node:assert/strict";

import { both, file, served } from "./driver.js";

const MIB = 1 << 20;

function partsOf(resident) {
    return Object.entries(resident).filter(([key]) => key.endsWith("_bytes") && key !== "total_bytes");
}

function sum(numbers) {
    return numbers.reduce((total, number) => total + number, 0);
}

function named(viewer, name) {
    return viewer.process.checkpoints.find((checkpoint) => checkpoint.name === name).resident;
}

async function showsParts(viewer, resident) {
    const rows = await viewer.rows("Parts of the RSS");
    assert.deepEqual(rows.map(({ bytes }) => bytes), partsOf(resident).map(([, bytes]) => bytes));
    assert.equal(sum(rows.map(({ exact }) => Number(exact.replaceAll(",", "")))), resident.total_bytes);
    assert.equal(await viewer.page.locator("#panel h2 data").getAttribute("value"), `${resident.total_bytes}`);
}

/** Each element's data attribute, and the share of its parent that it takes on the screen. */
function drawn(viewer, selector, key, side) {
    return viewer.page.locator(selector).evaluateAll((elements, [name, measure]) => elements.map((element) => [
        element.dataset[name],
        element.getBoundingClientRect()[measure] / element.parentElement.getBoundingClientRect()[measure],
    ]), [key, side]);
}

both("it opens at the checkpoint that report shows, with its parts and advice", "pinned", async (viewer) => {
    await viewer.tab("Resident");
    const [, name, size] = /^Resident memory at (.*): (.*)$/m.exec(viewer.trace.screen);
    assert.equal(await viewer.text("#panel h2"), `At ${name} the RSS is ${size}`);
    const resident = named(viewer, name);
    await showsParts(viewer, resident);
    assert.deepEqual(await viewer.texts(".advice"), resident.advice.map(({ text }) => `To lower it, ${text}.`));
    assert.ok(resident.advice.length > 0);

    const segments = await drawn(viewer, ".rss-bar > *", "part", "width");
    assert.deepEqual(segments.map(([key]) => key), partsOf(resident).filter(([, bytes]) => bytes).map(([key]) => key));
    for (const [key, share] of segments) assert.ok(Math.abs(share - resident[key] / resident.total_bytes) < 0.002, key);
    await viewer.page.locator(".rss-bar [data-part=pinned_bytes]").hover();
    assert.match(await viewer.text("#tip"), /that a live block pins\s+4\d\.\d MiB/);
});

file("the pages are drawn as full as they are, with the sites that pin them", "pinned", async (viewer) => {
    await viewer.tab("Resident");
    const { occupancy, pinning_sites } = named(viewer, "now");
    const heights = await drawn(viewer, ".page-map [data-part]", "part", "height");
    assert.deepEqual(heights.map(([, share]) => Math.round(8 * share)), occupancy.cells);
    assert.deepEqual((await viewer.rows("Pages by fullness")).map(({ bytes }) => bytes), occupancy.bytes_by_eighths);
    const rows = await viewer.rows("Pinning sites");
    assert.deepEqual(rows.map(({ bytes }) => bytes), pinning_sites.slice(0, 10).map((site) => site.pinned_bytes));
    assert.match(rows[0].site, /remember/);
    assert.ok(rows[0].bytes > 40 * MIB);
});

both("a checkpoint is chosen from the list or the chart, and kept in the URL", "pinned", async (viewer) => {
    await viewer.tab("Resident");
    const totals = viewer.process.checkpoints.map(({ resident }) => resident.total_bytes);
    const heights = await drawn(viewer, ".rss-history button > span", "part", "height");
    const tallest = Math.max(...heights.map(([, share]) => share));
    assert.equal(heights.length, totals.length);
    heights.forEach(([, share], i) => assert.ok(Math.abs(share / tallest - totals[i] / Math.max(...totals)) < 0.02));

    await viewer.page.locator(".rss-history button").first().click();
    await viewer.page.reload();
    await viewer.settled();
    await showsParts(viewer, viewer.process.checkpoints[0].resident);
    await viewer.page.locator("#panel select").focus();
    await viewer.press("ArrowDown", "ArrowDown");
    await showsParts(viewer, viewer.process.checkpoints[2].resident);
});

async function addsUp(viewer, name, key) {
    await viewer.open({ tab: "resident", checkpoint: "0" });
    const rows = [...await viewer.rows(name), ...await viewer.rows(name, "tfoot")];
    assert.deepEqual([rows.length, rows[1].site, sum(rows.map(({ bytes }) => bytes))],
        [2, "all the rest", viewer.process.checkpoints[0].resident[key]]);
    return rows;
}

file("the pinning sites past --top have a row", "long", (viewer) => addsUp(viewer, "Pinning sites", "pinned_bytes"));

file("the program's mappings are listed by site, with a row for the rest", "one mapping", async (viewer) => {
    const [largest] = await addsUp(viewer, "Own mappings", "mapping_bytes");
    assert.ok(Math.abs(largest.bytes - 8 * MIB) < 2 * MIB);
});

file("live blocks that are not in RAM are told of", "untouched", async (viewer) => {
    await viewer.tab("Resident");
    assert.match(await viewer.text("#panel"), /live blocks come to .* of which only .* is resident/);
});

served("each process has its own checkpoints, whatever the filters", "family", async (viewer) => {
    const { processes } = viewer.trace.report;
    await viewer.open({ tab: "resident", size: "1GiB.." });
    assert.match(await viewer.text("#panel"), /whatever the filters/);
    for (const { pid, checkpoints } of processes) {
        const options = await viewer.texts("#panel option");
        await viewer.page.locator("#panel select").selectOption(
            { index: options.findIndex((text) => text.includes(`(${pid})`)) });
        await viewer.settled();
        assert.ok((await viewer.text("#panel h2")).includes(`(${pid}) the RSS of`));
        await showsParts(viewer, checkpoints[0].resident);
    }
    assert.equal(processes.length, 3);
});

both("a process filter chooses whose checkpoint it opens at", "family", async (viewer) => {
    for (const { pid, checkpoints } of viewer.trace.report.processes) {
        await viewer.open({ tab: "resident", process: pid });
        assert.ok((await viewer.text("#panel h2")).includes(`(${pid})`));
        await showsParts(viewer, checkpoints[0].resident);
    }
});

both("many checkpoints share the chart's columns, and each has its parts", "often", async (viewer) => {
    const { checkpoints } = viewer.process;
    await viewer.open({ tab: "resident", checkpoint: 305 });
    assert.match(await viewer.text("#panel h2"), /^At <b>step<\/b>#306 /);
    await showsParts(viewer, checkpoints[305].resident);
    assert.equal((await viewer.texts("#panel option")).length, checkpoints.length);
    assert.ok((await viewer.texts(".rss-history button")).length <= 100);
    assert.match(await viewer.page.locator(".rss-history [aria-pressed=true]").getAttribute("aria-label"), /#306,/);
    assert.match(await viewer.text("#panel"), viewer.mode === "file" ? /To stay small/ : /in order of address/);
});

file("pages that the kernel would not list are unknown", "unlisted", async (viewer) => {
    await viewer.tab("Resident");
    assert.match(await viewer.text("#panel"), /of the RSS is unexplained.*This is unknown: the kernel would not/s);
});

function advises(pattern) {
    return async (viewer) => {
        await viewer.tab("Resident");
        assert.match(await viewer.text("#panel .empty"), pattern);
    };
}

file("a checkpoint that failed is not replaced by another", "failed", async (viewer) => {
    await viewer.open({ tab: "resident", checkpoint: 0 });
    assert.match(await viewer.text("#panel .empty"), /at now is unknown.*failed: Too many open files/s);
    assert.deepEqual(await viewer.texts("#panel h2"), []);
    await viewer.page.locator("#panel select").selectOption({ index: 1 });
    await viewer.settled();
    await showsParts(viewer, named(viewer, "exit"));
});

both("a process with no checkpoint is not replaced by another", "unscanned", async (viewer) => {
    const [parent, child] = viewer.trace.report.processes;
    await viewer.open({ tab: "resident", process: parent.pid });
    assert.match(await viewer.text("#panel .empty"), /of this process .* unknown.*It has no checkpoint/s);
    assert.deepEqual(await viewer.texts("#panel h2"), []);
    await viewer.open({ tab: "resident", process: child.pid });
    await showsParts(viewer, child.checkpoints[0].resident);
});

file("with no checkpoint, it names the options", "idle", advises(/no checkpoint.*--checkpoint-auto.*--scan/));
file("a sampled trace has no division", "sampled", advises(/sampled.*--checkpoint-auto in place of --sample/));

file("the parts fit a narrow window", "pinned", async (viewer) => {
    await viewer.resize(640);
    await viewer.tab("Resident");
    assert.deepEqual(await viewer.spilling("html, #panel, #panel .table"), []);
});
