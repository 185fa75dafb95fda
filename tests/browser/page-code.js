/* The tabs about code: the flame graph, functions, call sites and hot paths. */
import assert from "node:assert/strict";

import { FIGURES, both, served, sorted, sumOf } from "./driver.js";

function under(viewer, name) {
    return sumOf(viewer.process, "bytes_at_peak", (names) => names.includes(name));
}

both("call sites and functions are those of the report", "snapshot", async (viewer) => {
    const { process, page } = viewer;
    await viewer.tab("Call sites");
    while (await page.locator(".more").count()) await viewer.click("Show more");
    assert.deepEqual(sorted(await viewer.rows("Call sites"), FIGURES), sorted(process.sites, FIGURES));

    await viewer.click("Allocated", "#figures", "radio");
    await viewer.tab("Functions");
    await viewer.click("Total");
    const shown = await viewer.texts("#panel td .name");
    const named = (await viewer.rows("Functions")).map((row, i) => ({ ...row, name: shown[i] }))
        .filter(({ name }) => !name.includes("+0x"));
    assert.ok(named.some(({ name }) => name === "snapshot_capture"));
    for (const { name, self, total } of named)
        assert.deepEqual([name, self, total], [name, sumOf(process, "allocated_bytes", (names) => names[0] === name),
            sumOf(process, "allocated_bytes", (names) => names.includes(name))]);
    assert.deepEqual(named.map(({ total }) => total), named.map(({ total }) => total).sort((a, b) => b - a));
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

served("a function leads to a filter if it has a name", "stripped", async (viewer) => {
    await viewer.open({ tab: "functions", figure: "allocated_bytes" });
    const rows = await viewer.rows("Functions");
    const nameless = rows.filter(({ name }) => name.includes("+0x"));
    assert.ok(nameless.length > 0);
    assert.deepEqual(rows.filter(({ filter }) => !filter), nameless);
    await viewer.click("Only under", "#panel");
    assert.equal((await viewer.figures()).allocated_bytes, rows.find(({ filter }) => filter).total);
});

both("the flame graph zooms both ways", "snapshot", async (viewer) => {
    assert.deepEqual(await viewer.boxes("run"), [["All bytes at the peak", viewer.process.totals.peak_bytes]]);
    await viewer.clickBox("payload_new,", { modifiers: ["Shift"] });
    assert.deepEqual(await viewer.boxes("run"), [["payload_new", under(viewer, "payload_new")]]);
    const callers = await viewer.rows("Callers");
    assert.equal(callers.reduce((sum, { value }) => sum + value, 0), under(viewer, "payload_new"));
    const top = async (selector) => (await viewer.page.locator(selector).first().boundingBox()).y;
    assert.ok(await top(".box.caller") > await top(".box.run"));

    const [{ name: caller, value }] = callers;
    assert.equal(value, sumOf(viewer.process, "bytes_at_peak",
        (names) => names.join().includes(`payload_new,${caller},`)));
    await viewer.clickBox(`${caller},`);
    assert.deepEqual(await viewer.boxes("run"), [["payload_new", value], [caller, value]]);
    await viewer.click("Drop inner frame");
    assert.deepEqual(await viewer.boxes("run"), [[caller, under(viewer, caller)]]);
    assert.ok((await viewer.boxes("callee")).some(([label, size]) => label === "payload_new" && size === value));
    assert.ok(await top(".box.callee") < await top(".box.run"));
    await viewer.click("Whole graph");
    assert.deepEqual(await viewer.state("focus"), []);
});

served("a search marks its matches and adds them up", "snapshot", async (viewer) => {
    await viewer.page.getByRole("searchbox").fill("PAYLOAD_");
    const marked = await viewer.boxes("match");
    assert.ok(marked.length > 0 && marked.every(([label]) => label.includes("payload_")));
    assert.equal(Number(await viewer.page.locator(".matches data").getAttribute("value")),
        sumOf(viewer.process, "bytes_at_peak", (names) => names.some((name) => name.includes("payload_"))));
    await viewer.press("Enter");
    assert.deepEqual(await viewer.state("focus"), ["payload_new"]);
    await viewer.press("n");
    assert.deepEqual(await viewer.state("search"), ["PAYLOAD_n"]);
});

served("recursion counts once, and what is folded returns on zooming", "shapes", async (viewer) => {
    await viewer.open({ focus: "descend" });
    assert.deepEqual(await viewer.boxes("run"), [["descend", 1_000_000]]);
    assert.deepEqual(await viewer.rows("Callers"), [{ name: "main", value: 1_000_000 }]);

    await viewer.open({ focus: "main" });
    assert.ok(!(await viewer.boxes("callee")).some(([label]) => label === "crumb"));
    await viewer.page.locator('.box.folded[data-value="1000"]').dispatchEvent("click");
    await viewer.settled();
    assert.deepEqual(await viewer.state("focus"), ["main", "loaf"]);
    assert.deepEqual(await viewer.boxes("callee"), [["crumb", 1000]]);
});

served("a hot path leads to the flame graph", "shapes", async (viewer) => {
    await viewer.tab("Hot paths");
    const [hottest, ...others] = await viewer.rows("Hot paths");
    assert.deepEqual([hottest.value, others], [1_000_000, []]);
    await viewer.click("Flame graph", "#panel");
    assert.equal((await viewer.state("focus")).filter((name) => name === "descend").length, 300);
    assert.deepEqual((await viewer.boxes("run")).map(([, value]) => value), Array(7).fill(1_000_000));
});

both("Python's line names a site, and the interpreter is folded away", "python", async (viewer) => {
    const functions = viewer.trace.report.processes[0].sites[0].frames.map((frame) => frame.function);
    assert.ok(functions.includes("_PyEval_EvalFrameDefault"));
    const boxes = await viewer.texts(".box");
    assert.ok(boxes.some((text) => text.includes("<module>")) && !boxes.some((text) => text.includes("PyEval")));
    await viewer.tab("Call sites");
    assert.match((await viewer.texts("#panel summary"))[0], /^<module>\s*<stdin>:\d+/);
});
