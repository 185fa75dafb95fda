/* The tab Changes. The figures that are spelled out are those of tests/programs/revised.c. */
import assert from "node:assert/strict";

import { FIGURES, both, file, served } from "./driver.js";

/** What each box says in its tooltip: [before, after, change]. */
async function tipOf(viewer, label) {
    await viewer.page.locator(`.box[aria-label^="${label},"]`).first().hover();
    return (await viewer.texts("#tip .line > :last-child")).map(
        (text) => Number(text.match(/[+−]?[\d,]+/)?.[0].replace("−", "-").replaceAll(",", "") ?? 0));
}

function totals(viewer) {
    return viewer.page.locator(".outcome data").evaluateAll((all) => all.map(({ value }) => Number(value)));
}

async function movers(viewer) {
    return [...await viewer.rows("Grew"), ...await viewer.rows("Shrank")];
}

async function byFunction(viewer) {
    return (await movers(viewer)).map(({ site, before, after, change }) => [site, before, after, change]);
}

async function choose(viewer, name, option) {
    await viewer.page.locator(`select[data-key="${name}"]`).selectOption(option);
    await viewer.settled();
}

const ALL_ROWS = { "rows-grew": 10_000, "rows-shrank": 10_000 };

file("it opens on the program at work, and not on what is left once main returns", "after-main", async (viewer) => {
    await viewer.tab("Changes");
    assert.ok(viewer.process.checkpoints.some(({ name }) => name === "main"));
    assert.match(await viewer.text(".outcome"), /^From loaded to trimmed, /);
});

both("two checkpoints show what grew and what shrank", "old", async (viewer) => {
    await viewer.open({ tab: "changes", by: "function" });
    assert.match(await viewer.text(".outcome"), /^From loaded to trimmed, /);
    assert.deepEqual(await totals(viewer), [4_066_000, 4_115_000, 49_000]);
    assert.deepEqual(await byFunction(viewer), [
        ["fill_cache", 10_000, 100_000, 90_000], ["open_backlog", 0, 9000, 9000], ["build_index", 50_000, 0, -50_000]]);
    assert.deepEqual((await movers(viewer)).map(({ blocks }) => blocks), [90, 1, -1]);

    // The buffer only moved to another line of main, and the model stayed.
    assert.deepEqual((await viewer.boxes("grew.callee")).slice(0, 3),
        [["fill_cache", 90_000], ["open_backlog", 9000], ["main", 149_000]]);
    assert.deepEqual([await viewer.boxes("shrank"), await viewer.boxes("level")], [[["build_index", 50_000]], []]);
    assert.deepEqual(await tipOf(viewer, "build_index"), [50_000, 0, -50_000]);
    assert.deepEqual(await tipOf(viewer, "main"), [4_066_000, 4_115_000, 49_000]);
    assert.match(await viewer.text('.box[aria-label^="build_index"]'), /−48\.8 KiB \(gone\)/);
    const colour = (selector) => viewer.page.locator(selector).first().evaluate(
        (element) => element.ownerDocument.defaultView.getComputedStyle(element).backgroundColor);
    assert.equal(await colour(".box.grew"), await colour(".sample.grew"));
    assert.equal(await colour(".box.shrank"), await colour(".sample.shrank"));
    assert.notEqual(await colour(".box.grew"), await colour(".box.shrank"));

    await choose(viewer, "Show", "all");
    assert.deepEqual((await viewer.boxes("level")).filter(([, value]) => value > 100_000), [["load_model", 4_000_000]]);
});

file("both ends are chosen, and kept in the URL", "ticking", async (viewer) => {
    await viewer.open({ tab: "changes", by: "function" });
    assert.match(await viewer.text(".outcome"), /^From loaded to tick#200, /);
    await choose(viewer, "From", "tick#7");
    await choose(viewer, "To", "tick#150");
    await viewer.page.reload();
    await viewer.settled();
    assert.deepEqual(await byFunction(viewer), [["fill_cache", 107_000, 250_000, 143_000]]);
    await choose(viewer, "To", "tick#7");
    assert.match(await viewer.text(".empty"), /two different checkpoints/);
    await choose(viewer, "To", "served");
    assert.match(await viewer.text("#panel .notice"), /From is later than To/);
});

file("the totals are those of the report's checkpoints", "snapshot", async (viewer) => {
    const [first, ...rest] = viewer.process.checkpoints;
    assert.ok(rest.length > 1);
    for (const { name, live_bytes } of rest) {
        await viewer.open({ tab: "changes", from: first.name, to: name, ...ALL_ROWS });
        const shown = await totals(viewer);
        assert.deepEqual([shown[0], shown[1] ?? shown[0]], [first.live_bytes, live_bytes]);
        assert.equal((await movers(viewer)).reduce((sum, { change }) => sum + change, 0),
            live_bytes - first.live_bytes);
    }
});

file("a capped trace offers the checkpoints whose events it has, and counts the rest", "capped", async (viewer) => {
    await viewer.open({ tab: "changes" });
    const offered = await viewer.page.locator('select[data-key="From"] option').count();
    const [, lacking] = /lacks ([\d,]+) earlier checkpoints/.exec(await viewer.text(".sides"));
    assert.equal(offered + Number(lacking.replace(",", "")), 1004);
    const [, first] = /^From tick#(\d+) to tick#1000, /.exec(await viewer.text(".outcome"));
    assert.deepEqual((await totals(viewer)).slice(0, 2), [4_115_000 + 1000 * first, 5_115_000]);
});

served("the graph of changes zooms from a box, a search and a row, and stays in its tab", "old", async (viewer) => {
    await viewer.open({ tab: "changes", by: "function", under: "load_model" });
    assert.match(await viewer.text(".sides"), /Neither the filters/);
    await viewer.clickBox("main,", { modifiers: ["Shift"] });
    assert.deepEqual(await viewer.rows("Callees"), [{ name: "fill_cache", value: 90_000 },
        { name: "build_index", value: -50_000 }, { name: "open_backlog", value: 9000 }]);
    await viewer.click("build_index", ".movers.shrank");
    assert.deepEqual([await viewer.state("tab"), await viewer.boxes("run")], [["changes"], [["build_index", 50_000]]]);
    assert.deepEqual(await tipOf(viewer, "main"), [50_000, 0, -50_000]);
    await viewer.page.getByRole("searchbox").fill("backlog");
    assert.equal(await viewer.page.locator(".matches data").getAttribute("value"), "9000");
    await viewer.press("Enter");
    assert.deepEqual([await viewer.boxes("run"), await viewer.state("focus")], [[["open_backlog", 9000]], []]);
});

file("each process has its own checkpoints", "twice", async (viewer) => {
    await viewer.open({ tab: "changes", by: "function" });
    const grown = [];
    for (const index of [0, 1]) {
        await choose(viewer, "Compare", { index });
        grown.push((await viewer.rows("Grew"))[0].change);
    }
    assert.deepEqual(grown, [90_000, 270_000]);

    const { processes } = viewer.trace.report;
    await viewer.open({ tab: "changes", by: "function", process: `${processes.at(-1).pid}#2` });
    assert.equal((await viewer.rows("Grew"))[0].change, 270_000);
    await viewer.open({ tab: "changes", process: processes[0].pid });
    assert.match(await viewer.text("#panel"), /^There is nothing to compare: sh \(\d+\) lacks two checkpoints/);
});

file("a sampled trace compares its marks, as diff does", "marks", async (viewer) => {
    const [{ from_bytes, to_bytes, growth_bytes, sites }] = viewer.trace.diff.processes;
    await viewer.open({ tab: "changes", by: "stack" });
    assert.deepEqual(await totals(viewer), [from_bytes, to_bytes, growth_bytes]);
    assert.deepEqual((await movers(viewer)).map(({ change }) => change).sort(),
        sites.map((site) => site.growth_bytes).filter(Boolean).sort());
    assert.match(await viewer.text("#panel .notice"), /estimates/);
    assert.match(await viewer.text(".outcome"), /from about/);
});

both("a rebuilt program is matched by names, and code of either side shows", "rebuilt", async (viewer) => {
    await viewer.open({ tab: "changes", by: "function" });
    assert.deepEqual(await byFunction(viewer), [
        ["fill_cache", 100_000, 300_000, 200_000], ["open_journal", 0, 70_000, 70_000],
        ["build_index", 50_000, 20_000, -30_000], ["open_backlog", 9000, 0, -9000]]);
    assert.deepEqual(await viewer.boxes("shrank"), [["build_index", 30_000], ["open_backlog", 9000]]);
    assert.deepEqual((await viewer.boxes("callee")).filter(([label]) => label === "main"), [["main", 309_000]]);
    assert.deepEqual(await tipOf(viewer, "open_backlog"), [9000, 0, -9000]);
    assert.match(await viewer.text("#tip"), /revised\.c:42 /);
    assert.equal(await viewer.page.locator("#panel .notice").count(), 0);

    await viewer.click("Allocations", "#figures", "radio");
    assert.deepEqual(await byFunction(viewer), [["open_journal", 0, 1, 1], ["open_backlog", 1, 0, -1]]);
    await choose(viewer, "Compare", { index: 1 });
    assert.match(await viewer.text(".outcome"), /^From loaded to trimmed, /);
});

async function checkAgainstCompare(viewer) {
    const { baseline, candidate, sites } = viewer.trace.compared;
    for (const figure of FIGURES) {
        await viewer.open({ tab: "changes", by: "stack", figure, ...ALL_ROWS });
        const key = figure.replace("bytes_at_peak", "peak_bytes");
        const shown = await totals(viewer);
        assert.deepEqual([shown[0], shown[1] ?? shown[0]], [baseline[key], candidate[key]]);
        assert.deepEqual((await movers(viewer)).map(({ before, after }) => [before, after]).sort(),
            sites.map((site) => [site.baseline[figure], site.candidate[figure]]).filter(([a, b]) => a !== b).sort());
    }
}

file("two programs' sites are those of compare, for each figure", "unrelated", checkAgainstCompare);

file("code with no names is matched as compare matches it", "rebuilt-stripped", async (viewer) => {
    await checkAgainstCompare(viewer);
    await viewer.open({ tab: "changes" });
    assert.deepEqual([await viewer.boxes("shrank"), (await viewer.boxes("callee"))[0]],
        [[], ["(unnamed code)", 231_000]]);
});

file("a sampled base is warned of, and has no short-lived blocks", "after-sampled", async (viewer) => {
    await viewer.open({ tab: "changes", figure: "temporary" });
    assert.match(await viewer.text("#panel .notice"), /the figures of .*sampled are estimates from a sample/);
    assert.match(await viewer.text(".empty"), /not available in a sampled trace/);
});

file("an incomplete base is warned of in the words of compare", "after-killed", async (viewer) => {
    await viewer.open({ tab: "changes" });
    const { missing_evidence } = viewer.trace.compared;
    assert.ok(missing_evidence.length > 0);
    assert.deepEqual(await viewer.texts("#panel .notice"),
        missing_evidence.map((reason) => `The comparison may mislead: ${reason}.`));
});

file("against a trace with no stacks, only the totals compare", "after-stackless", async (viewer) => {
    await viewer.open({ tab: "changes" });
    assert.deepEqual(await totals(viewer), [4_165_000, 4_396_000, 231_000]);
    assert.match(await viewer.text("#panel .notice"), /bare has no stacks/);
    assert.equal(await viewer.page.locator(".box").count(), 0);
});

both("with nothing to compare, it says how to get something", "shapes", async (viewer) => {
    await viewer.tab("Changes");
    assert.match(await viewer.text("#panel"), /heapsake_checkpoint[^]*--base OLD/);
});
