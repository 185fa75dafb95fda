/* Choosing processes and threads, typing filters, and what a table keeps meanwhile. */
import assert from "node:assert/strict";

import { both, served } from "./driver.js";

function family({ trace: { report: { processes } } }) {
    const [parent, threaded, forked, ls] = processes;
    assert.deepEqual([processes.length, forked.pid, ls.command[0]], [4, ls.pid, "ls"]);
    return { parent, threaded, forked, ls };
}

both("a child that has exec'd has its own figures, and so has what it was before", "kin", async (viewer) => {
    const { forked, ls } = family(viewer);
    const name = viewer.process.command[0].split("/").at(-1);
    assert.ok(forked.totals.peak_bytes >= 1e6 && ls.totals.peak_bytes < 5e5);
    for (const [label, { totals }] of [[`ls (${ls.pid}#2)`, ls], [`${name} (${ls.pid}#1), before its exec`, forked]]) {
        await viewer.open({ tab: "threads" });
        await viewer.click(label, "[aria-label=Processes]");
        const { allocations, bytes_at_peak } = await viewer.figures();
        assert.deepEqual([allocations, bytes_at_peak], [totals.allocations, totals.peak_bytes]);
        assert.deepEqual(await viewer.texts(".chip .value"), [label]);
    }
});

served("a chosen process offers its own threads, and its figures say whose they are", "kin", async (viewer) => {
    const { page } = viewer;
    const { threaded } = family(viewer);
    const threads = async () => (await viewer.texts("#filter-thread option")).map((text) => text.split(" ")[0]);
    const choose = async (field, start) => {
        const label = (await viewer.texts(`#filter-${field} option`)).find((text) => text.includes(start));
        await page.locator(`#filter-${field}`).selectOption({ label });
        await viewer.settled();
        return label;
    };
    await viewer.click("Filters");
    await choose("thread", "parents (");
    const process = await choose("process", `(${threaded.pid})`);
    assert.deepEqual(await viewer.texts(".chip .value"), [process]);
    assert.deepEqual((await threads()).filter((name) => ["childs", "parents", "ls"].includes(name)), ["childs"]);

    const thread = await choose("thread", "childs (");
    assert.deepEqual(await viewer.texts(".chip .value"), [process, thread]);
    assert.equal((await viewer.figures()).bytes_at_peak, 4 * 10000);
    const tile = page.locator("[data-figure=bytes_at_peak]");
    assert.ok((await tile.getAttribute("title")).includes(`the peak of ${process}`));
    assert.match(await tile.innerText(), /of the process's/);
    assert.match(await viewer.text("#plot"), /this process's peak/);
    assert.equal(await page.locator("#plot .checkpoint").count(), threaded.checkpoints.length);
    await viewer.tab("Owners");
    assert.equal((await viewer.rows("Owners"))[0].peak_bytes, threaded.totals.peak_bytes);
});

/** Holds back the server's answers until the function that it returns is called. */
async function holdAnswers({ page }) {
    await page.evaluate(() => {
        const window = document.defaultView;
        const [fetch, held] = [window.fetch, new Promise((resolve) => { window.release = resolve; })];
        window.fetch = (url) => held.then(() => fetch(url));
    });
    return () => page.evaluate(() => document.defaultView.release());
}

served("what is typed while a filter is being answered stays, and applies", "snapshot", async (viewer) => {
    const field = (label) => viewer.page.getByLabel(label, { exact: true });
    await viewer.click("Filters");
    const release = await holdAnswers(viewer);
    await field("Size").fill("4096");
    await viewer.page.keyboard.press("Enter");
    await field("Lifetime").fill("..1h");
    await field("Under").fill("payload_");
    await release();
    await viewer.settled();
    assert.deepEqual(await viewer.texts(".chip .value"), ["4096"]);
    await viewer.page.keyboard.type("new");
    await viewer.press("Enter");
    assert.deepEqual((await viewer.texts(".chip .value")).sort(), ["..1h", "4096", "payload_new"]);
    assert.equal(await field("Under").inputValue(), "");
    await viewer.travel(-2);
    assert.deepEqual([await field("Size").inputValue(), await field("Lifetime").inputValue()], ["", ""]);
});

served("a time with no unit is refused in the form, and explained in an old URL", "snapshot", async (viewer) => {
    await viewer.click("Filters");
    for (const [label, text] of [["Lifetime", "..5"], ["Allocated", "1..2s"], ["Live", "0.5"]]) {
        const field = viewer.page.locator("#filter-form").getByLabel(label, { exact: true });
        await field.fill(text);
        await viewer.press("Enter");
        assert.match(await field.evaluate((input) => input.validationMessage), /needs a unit/);
        assert.deepEqual(await viewer.texts(".chip"), []);
        await field.fill("");
    }
    await viewer.page.getByLabel("Lifetime").fill("0..5ms");
    await viewer.press("Enter");
    assert.deepEqual(await viewer.state("lifetime"), ["0..5ms"]);
    await viewer.open({ lifetime: "..5" });
    assert.match(await viewer.text(".chip"), /\.\.5\s+\(seconds\)/);
});

served("a server that was started again is named as the cause", "snapshot", async (viewer) => {
    viewer.excused = /status of 403|\/0{32}\/view/;
    // To the server, a page from an earlier one is a page with the wrong token.
    await viewer.page.evaluate(() => {
        const { fetch } = document.defaultView;
        document.defaultView.fetch = (url) => fetch(`/${"0".repeat(32)}/${url}`);
    });
    await viewer.click("payloads", "#legend");
    assert.match(await viewer.text("#filter-error"), /started again, and has a new URL/);
});

both("a tile ranks a table that was sorted otherwise, even the tile that is chosen", "snapshot", async (viewer) => {
    for (const [tile, key] of [["At peak", "bytes_at_peak"], ["Allocations", "allocations"]]) {
        await viewer.tab("Owners");
        await viewer.click("Owner", "#panel");
        const ranked = async () => {
            const values = (await viewer.rows("Owners")).map((row) => row[key]);
            return values.every((value, i) => !i || value <= values[i - 1]);
        };
        assert.equal(await ranked(), false);
        await viewer.click(tile, "#figures", "radio");
        assert.equal(await ranked(), true);
    }
});

both("Show more adds rows, and keeps the others, what is open in them, and the focus", "long", async (viewer) => {
    const { page } = viewer;
    await viewer.tab("Call sites");
    await page.locator("#panel summary").first().click();
    const row = await page.locator("#panel tbody tr").first().elementHandle();
    const before = (await viewer.rows("Call sites")).length;
    await page.getByRole("button", { name: "Show more" }).focus();
    await viewer.press("Enter");
    assert.deepEqual(await row.evaluate((element) => [element.isConnected, element.querySelector("details").open]),
        [true, true]);
    assert.ok((await viewer.rows("Call sites")).length > before);
    // The button has gone with the last rows, so the first of those has the focus.
    assert.equal(await page.evaluate(() => document.activeElement.sectionRowIndex), before);
});
