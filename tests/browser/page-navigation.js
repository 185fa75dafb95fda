/* Zooming, the keyboard, and the state in the URL. */
import assert from "node:assert/strict";

import { parseSpan } from "heapsake/base/format.js";

import { TABS, both, browserName, served } from "./driver.js";

/** How long each part of the run took is chance, so a case that points at a phase zooms to it first. */
function aroundAllPages(viewer) {
    const { start_ns, end_ns } = viewer.trace.timeline.phases.find(({ path }) => path === "all_pages");
    return { window: `${start_ns}ns..${end_ns}ns` };
}

both("dragging the timeline zooms it", "snapshot", async (viewer) => {
    const labels = () => viewer.texts("#plot text");
    const before = await labels();
    assert.ok(before.some((label) => /^peak [\d.]+ MiB$/.test(label)));
    await viewer.drag(0.4, 0.6);
    await viewer.click("Zoom in");
    const [start, end] = parseSpan((await viewer.state("window"))[0], 0);
    assert.ok(Math.abs((end - start) / viewer.trace.timeline.end_ns - 0.215) < 0.01);
    assert.notDeepEqual(await labels(), before);
    await viewer.click("Whole run");
    assert.deepEqual(await labels(), before);
});

both("a zoom ends with the run", "snapshot", async (viewer) => {
    const whole = await viewer.texts("#plot text");
    await viewer.open({ window: "..1h" });
    assert.deepEqual(await viewer.texts("#plot text"), whole);
    // At this time, adding a nanosecond changes nothing.
    await viewer.open({ window: "10000h..10000h" });
    assert.equal(await viewer.page.locator("#plot svg").count(), 1);
});

served("a range of the timeline becomes a filter", "snapshot", async (viewer) => {
    const { totals } = viewer.process;
    await viewer.drag(0.999, 0);
    await viewer.click("Allocated in it");
    const [from, to] = parseSpan((await viewer.state("allocated"))[0], 0);
    assert.deepEqual([from, Math.round((100 * to) / viewer.trace.timeline.end_ns)], [0, 100]);
    assert.equal((await viewer.figures()).allocations, totals.allocations);

    for (const [label, key] of [["Freed in it", "freed"], ["Live throughout", "live"]]) {
        await viewer.drag(0.4, 0.6);
        await viewer.click(label);
        assert.match((await viewer.state(key))[0], /^[\d.]+[mu]?s\.\.[\d.]+[mu]?s$/);
    }
    assert.equal(await viewer.page.locator("#plot .filtered").count(), 3);
});

served("phases and checkpoints on the timeline can be clicked", "snapshot", async (viewer) => {
    const clickOn = async (locator) => {
        const { x, y, width, height } = await locator.boundingBox();
        await viewer.page.mouse.click(x + width / 2, y + height / 2);
        await viewer.settled();
    };
    const { start_ns } = viewer.trace.timeline.phases.find(({ path }) => path === "all_pages");
    await viewer.open({ window: `..${start_ns}ns` });
    await clickOn(viewer.page.locator("#plot .checkpoint"));
    assert.match(await viewer.text(".checkpoints option:checked"), /^captured/);

    await viewer.open(aroundAllPages(viewer));
    await viewer.drag(0.4, 0.6);
    assert.match(await viewer.text("#tip"), /in all_pages\s+Live\s+8\.\d+ MiB[^]*payloads\s+7\.81 MiB/);
    await clickOn(viewer.page.locator("#plot .band-name", { hasText: "all_pages" }));
    await viewer.click("This phase");
    assert.deepEqual(await viewer.state("in-phase"), ["all_pages"]);
});

served("the keyboard reaches everything", "snapshot", async (viewer) => {
    const tabTo = async (label) => {
        for (let presses = 0; !label.test(await viewer.focused()); presses++) {
            assert.ok(presses < 30, `Tab never reaches ${label}`);
            await viewer.page.keyboard.press("Tab");
        }
    };
    await tabTo(/^Live bytes over time/);
    assert.equal(await viewer.page.locator("#plot").evaluate(
        (plot) => document.defaultView.getComputedStyle(plot).outlineStyle), "solid");
    await viewer.press("PageDown", "Shift+PageDown", "Shift+ArrowRight");
    assert.match(await viewer.text("#tip"), /Live/);
    await viewer.press("z");
    const [start, end] = parseSpan((await viewer.state("window"))[0], 0);
    assert.ok(Math.abs(end / start - 2.1) < 0.01);
    await viewer.press("0");
    assert.deepEqual(await viewer.state("window"), []);

    await tabTo(/^At peak/);
    await viewer.press("ArrowRight");
    assert.deepEqual([await viewer.state("figure"), await viewer.focused()], [["allocated_bytes"], "Allocated"]);

    await tabTo(/^All allocated bytes/);
    await viewer.press("ArrowUp", "ArrowUp", "ArrowUp", "ArrowDown", "Enter");
    const run = await viewer.state("focus");
    assert.deepEqual([run.length, run[0]], [2, "_start"]);
    assert.ok((await viewer.focused()).startsWith(run[1]));
    await viewer.press("Meta+[");
    assert.deepEqual(await viewer.state("focus"), run);
    await viewer.press("[");
    assert.deepEqual(await viewer.state("focus"), run.slice(1));
    await viewer.press("Escape");
    assert.deepEqual(await viewer.state("focus"), []);

    await viewer.page.getByRole("tab", { selected: true }).focus();
    await viewer.press("Meta+ArrowLeft");
    assert.deepEqual(await viewer.state("tab"), ["flame"]);
    await viewer.press(...Array(6).fill("ArrowLeft"));
    await tabTo(/^payloads$/);
    await viewer.press("Enter");
    assert.deepEqual([await viewer.state("owner"), await viewer.focused()], [["payloads"], "payloads"]);
});

both("the URL keeps the state through a reload, and back undoes a step", "snapshot", async (viewer) => {
    const shown = async () => [await viewer.text("main"), await viewer.texts("#plot text"), await viewer.figures()];
    await viewer.click("payloads", "#legend");
    await viewer.click("Allocations", "#figures", "radio");
    await viewer.drag(0.1, 0.7);
    await viewer.click("Zoom in");
    await viewer.clickBox("payload_new,", { modifiers: ["Shift"] });
    const flame = await shown();
    await viewer.tab("Functions");
    await viewer.click("Function", "#panel");
    const functions = await shown();
    assert.notDeepEqual(functions, flame);

    await viewer.page.reload();
    await viewer.settled();
    assert.deepEqual(await shown(), functions);
    await viewer.travel(-1);
    assert.deepEqual(await shown(), flame);
    await viewer.travel(-4);
    assert.deepEqual(await viewer.texts(".chip"), []);
    assert.equal((await viewer.figures()).allocations, viewer.process.totals.allocations);
});

served("a URL with nonsense in it still gives a page", "snapshot", async (viewer) => {
    await viewer.open({ tab: "__proto__", figure: "constructor", focus: "nowhere" });
    assert.match(await viewer.text("#panel"), /No bytes at the peak are under nowhere/);
    await viewer.open({ tab: "holders", checkpoint: "99", sentinel: "__proto__", "sort-sentinels": "-" });
    assert.match(await viewer.text(".checkpoints option:checked"), /^evicted/);
});

both("every tab fits a narrow window, in the dark too", "snapshot", async (viewer) => {
    const background = () => viewer.page.evaluate(
        () => document.defaultView.getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0]);
    if (browserName === "chromium") assert.ok(await background() > 200);
    await viewer.page.emulateMedia({ colorScheme: "dark" });
    assert.ok(await background() < 50);
    for (const tab of TABS) {
        await viewer.tab(tab);
        for (const width of [1024, 800, 640]) {
            await viewer.resize(width);
            assert.deepEqual(await viewer.spilling("html, .table"), [], `${tab} at ${width}`);
        }
    }
});

served("a click far down a panel brings what it leads to into sight", "long", async (viewer) => {
    const { page } = viewer;
    const top = async (selector) => (await page.locator(selector).boundingBox()).y;
    const clickLast = async (selector) => {
        await page.locator(selector).last().evaluate((link) => link.scrollIntoView());
        assert.ok(await top("#panel") < 0);
        await page.locator(selector).last().click();
        await viewer.settled();
        assert.ok(Math.abs(await top("#tabs")) < 1);
    };
    await viewer.tab("Owners");
    await clickLast("#panel td .link");
    assert.equal((await viewer.rows("Owners")).length, 1);

    await viewer.open({ tab: "sites" });
    await page.locator("#panel summary").last().click();
    await clickLast(".stack > div > button");
    assert.ok(await top(".flame") > 0);
});

served("a table shows its chosen row, and keeps its length when another is chosen", "long", async (viewer) => {
    const chosen = () => viewer.texts("[aria-label=Checkpoints] [aria-current] .link");
    await viewer.open({ tab: "holders", checkpoints: "all" });
    assert.deepEqual([await chosen(), (await viewer.rows("Checkpoints")).length], [["exit"], 9]);
    await viewer.click("Show more");
    await viewer.click("round-50", "#panel");
    assert.deepEqual([await chosen(), await viewer.focused(), (await viewer.rows("Checkpoints")).length],
        [["round-50"], "round-50", viewer.process.checkpoints.length]);
});
