/* How the tabs about code name things: namesakes, lines, the search, Python's frames, and links. */
import assert from "node:assert/strict";

import { both, file, served, sumOf } from "./driver.js";

const PROBE = "probe_every_warehouse";

async function tipOf(viewer, label) {
    await viewer.page.locator(`.box[aria-label^="${label}"]`).first().hover();
    return viewer.text("#tip");
}

async function search(viewer, text) {
    await viewer.page.getByRole("searchbox").fill(text);
    await viewer.settled();
}

function sums(pairs) {
    const totals = new Map();
    for (const [key, value] of pairs) totals.set(key, (totals.get(key) ?? 0) + value);
    return totals;
}

both("two static functions of one name each have their file and lines, and a template is one", "namesakes",
    async (viewer) => {
        const VECTOR = 24;
        await viewer.open({ focus: "main" });
        assert.deepEqual((await viewer.boxes("callee")).filter(([label]) => label.startsWith("init")),
            [["init() (disk.cpp)", 230_000 + VECTOR], ["init() (net.cpp)", 140_000 + VECTOR]]);
        assert.match(await tipOf(viewer, "init() (disk.cpp)"), /\ndisk\.cpp:9, 10 in net\n/);
        assert.match(await tipOf(viewer, "init() (net.cpp)"), /\nnet\.cpp:10, 11 in net\n/);
        await viewer.clickBox("init() (net.cpp)", { modifiers: ["Shift"] });
        assert.deepEqual(await viewer.rows("Callers"), [{ name: "main", value: 140_000 + VECTOR }]);

        await viewer.tab("Functions");
        const rows = (await viewer.rows("Functions")).filter(({ name }) => /^(init|keep)/.test(name));
        assert.deepEqual(rows.map(({ name, self, total }) => [name, self, total]), [
            ["init() (disk.cpp)disk.cpp:9, 10", 200_000, 230_000 + VECTOR],
            ["init() (net.cpp)net.cpp:10, 11", 100_000, 140_000 + VECTOR],
            ["keep<char>(unsigned int)kept.h:8", 2 * VECTOR, 70_000 + 2 * VECTOR],
        ]);
    });

file("a URL that names namesakes shows them together, and leads to each", "namesakes", async (viewer) => {
    await viewer.open({ focus: "init()" });
    assert.deepEqual(await viewer.boxes("run"),
        [["init()", sumOf(viewer.process, "bytes_at_peak", (names) => names.includes("init()"))]]);
    await viewer.clickBox("start_disk(),");
    assert.deepEqual(await viewer.boxes("run"), [["init()", 230_024], ["start_disk()", 230_024]]);
    await viewer.click("init() (net.cpp)", ".matches");
    assert.deepEqual(await viewer.boxes("run"), [["init() (net.cpp)", 140_024]]);
});

both("the tables are searched by function, file and line", "namesakes", async (viewer) => {
    const found = async (table) => (await viewer.rows(table)).map((row) => row.allocated_bytes).sort((a, b) => a - b);
    await viewer.tab("Call sites");
    await search(viewer, "START_disk");
    assert.deepEqual(await found("Call sites"), [24, 30_000, 200_000]);
    assert.equal(await viewer.page.locator(".matches data").getAttribute("value"), "230024");
    await search(viewer, "net.cpp:1");
    assert.deepEqual(await found("Call sites"), []);
    await search(viewer, "net.cpp:11");
    await viewer.page.reload();
    await viewer.settled();
    assert.deepEqual(await found("Call sites"), [24, 40_000]);

    await viewer.tab("Functions");
    assert.deepEqual((await viewer.rows("Functions")).map(({ total }) => total), [140_024]);
    await viewer.tab("Short-lived");
    assert.match(await viewer.text(".matches"), /finds 0 of 1 call site/);
    await search(viewer, PROBE);
    assert.deepEqual((await viewer.rows("Short-lived")).map(({ temporary }) => temporary), [50]);
});

async function checkLines(viewer, ownFile) {
    await viewer.open({ tab: "sites", by: "line", figure: "allocated_bytes", "rows-call-sites": 100_000 });
    const own = ([place]) => ownFile.test(place);
    const expected = sums(viewer.process.sites.map(({ frames, user_frame, allocated_bytes }) => {
        const { file: path, line } = frames[user_frame ?? 0];
        return [`${path?.split("/").at(-1)}:${line}`, allocated_bytes];
    }).filter(own));
    const shown = await viewer.page.locator("#panel tbody tr").evaluateAll((rows) => rows.map((row) => [
        row.querySelector(".place")?.textContent,
        Number(row.querySelector("[data-column=allocated_bytes] data").value)]));
    assert.ok(expected.size >= 3);
    assert.deepEqual(sums(shown.filter(own)), expected);
    return shown;
}

file("the allocating line in C++ is the user's", "namesakes", async (viewer) => {
    const shown = await checkLines(viewer, /^(net\.cpp|disk\.cpp|kept\.h):/);
    assert.equal(sums(shown).get("kept.h:8"), 70_048);
    assert.deepEqual(shown.filter(([place]) => /allocator|stl_/.test(place)), []);
});

file("the allocating line in Rust is the user's", "rust", (viewer) => checkLines(viewer, /^sites\.rs:/));

file("the allocating line in Python is the user's", "importing", (viewer) => checkLines(viewer, /^importing\.py:/));

file("Python's stacks are those of the folded export", "importing", async (viewer) => {
    const stacks = viewer.trace.folded.trim().split("\n").map((line) => {
        const space = line.lastIndexOf(" ");
        return { frames: line.slice(0, space).split(";"), value: Number(line.slice(space + 1)) };
    });
    const under = (pattern) => stacks.filter(({ frames }) => frames.some((frame) => pattern.test(frame)))
        .reduce((sum, { value }) => sum + value, 0);
    const totalOf = async (name) => {
        await viewer.open({ focus: name, figure: "allocated_bytes" });
        return (await viewer.boxes("run"))[0]?.[1] ?? 0;
    };
    // The interpreter's frames stay only in stacks that have none of Python's.
    assert.ok(under(/^Py_BytesMain$/) > 0);
    assert.equal(await totalOf("Py_BytesMain"), under(/^Py_BytesMain$/));
    assert.equal(await totalOf("_PyEval_EvalFrameDefault"), under(/^_PyEval_EvalFrameDefault$/));
    assert.equal(await totalOf("_find_and_load"), 0);
    assert.equal(await totalOf("<module> (decoder.py)"), under(/^<module> \(decoder\.py:/));
    assert.equal(await totalOf("<module> (importing.py)"), under(/^<module> \(importing\.py:/));
    const callees = await viewer.rows("Callees");
    assert.equal(callees.find(({ name }) => name === "parse").value, under(/^parse \(importing/));

    await viewer.open({ tab: "sites", by: "stack", figure: "allocated_bytes", search: "importing.py:8" });
    const bySize = (a, b) => a - b;
    assert.deepEqual((await viewer.rows("Call sites")).map((row) => row.allocated_bytes).sort(bySize),
        [...sums(stacks.filter(({ frames }) => frames.includes("parse (importing.py:8)"))
            .map(({ frames, value }) => [frames.join(), value])).values()].sort(bySize));
});

file("what one line of Python allocates is one row, as in the text", "importing", async (viewer) => {
    await viewer.open({ tab: "sites", search: "importing.py" });
    const rows = (await viewer.rows("Call sites")).map(
        ({ site, allocations }) => `${allocations} ${site.match(/importing\.py:\d+/)}`);
    const siteRow = /^ +(?:[\d.]+ \w*B +){2}([\d,]+) +[\d.]+ \w*B .* at (importing\.py:\d+)/gm;
    const printed = [...viewer.trace.rows.matchAll(siteRow)]
        .map(([, allocations, place]) => `${allocations.replaceAll(",", "")} ${place}`);
    assert.ok(printed.length >= 3);
    assert.deepEqual(rows.sort(), printed.sort());
});

file("an opened Python stack has the frames of the text", "importing", async (viewer) => {
    await viewer.open({ tab: "sites", by: "stack" });
    await viewer.page.locator("#panel summary").first().click();
    await viewer.page.locator(".stack li").first().waitFor();
    const lines = viewer.trace.text.split("\n");
    const first = lines.findIndex((line) => /<module> at importing\.py:4$/.test(line));
    const places = await viewer.texts(".stack li .place");
    assert.equal(places[0], "importing.py:4");
    assert.deepEqual(lines.slice(first, first + places.length)
        .map((line) => line.replace(" (inlined)", "").split(" ").at(-1)), places);
    assert.match(await viewer.text(".stack .note"), /^\d+ frames of the interpreter left out$/);
    await viewer.page.getByRole("button", { name: /in the flame graph$/ }).click();
    await viewer.settled();
    assert.ok((await viewer.boxes("run"))[0][1] >= 3_000_000);
});

both("a link opens the flame graph on a figure that its row has", "namesakes", async (viewer) => {
    for (const [tab, figure] of [["short-lived", "temporary"], ["sites", "allocated_bytes"]]) {
        await viewer.open({ tab, search: PROBE });
        await viewer.page.locator("#panel summary").click();
        await viewer.page.getByRole("button", { name: /in the flame graph$/ }).click();
        await viewer.settled();
        assert.deepEqual([await viewer.state("figure"), (await viewer.boxes("run"))[0][1]],
            [[figure], figure === "temporary" ? 50 : 1200]);
    }
});

served("a filter that takes out the zoomed function ends the zoom", "namesakes", async (viewer) => {
    for (const filter of ["Hide", "Not under"]) {
        await viewer.open({ focus: "start_disk()" });
        await viewer.click(filter, "#panel");
        assert.deepEqual(await viewer.boxes("run"),
            [["All bytes at the peak", (await viewer.figures()).bytes_at_peak]]);
    }
});

file("a narrow window keeps a function's own name and its line whole", "namesakes", async (viewer) => {
    const { page } = viewer;
    const cut = () => page.locator("#panel :is(.own, .place)").evaluateAll((parts) => parts.filter((part) =>
        part.scrollWidth > part.clientWidth
        || part.getBoundingClientRect().right > part.closest("td").getBoundingClientRect().right)
        .map((part) => part.textContent));
    for (const width of [800, 640]) {
        await viewer.resize(width);
        for (const [tab, by] of [["functions", ""], ["sites", "line"], ["sites", "stack"], ["short-lived", "stack"]]) {
            await viewer.open({ tab, by, figure: "allocations", search: PROBE });
            if (await page.locator("#panel summary").count()) {
                await page.locator("#panel summary").click();
                await page.locator(".stack li").first().waitFor();
            }
            assert.ok((await viewer.texts("#panel .own")).includes(PROBE));
            assert.ok((await viewer.texts("#panel .place")).includes("net.cpp:19"));
            assert.deepEqual(await cut(), [], `${tab} by ${by} at ${width} px`);
        }
    }
});

file("a narrow box keeps its function's own name", "namesakes", async (viewer) => {
    await viewer.resize(640);
    await viewer.open({ figure: "allocations" });
    const own = viewer.page.locator(".box .own", { hasText: PROBE });
    const [name, box] = [await own.boundingBox(), await own.locator("../..").boundingBox()];
    assert.ok(await own.evaluate((part) => part.scrollWidth <= part.clientWidth));
    assert.ok(name.x + name.width <= box.x + box.width);
});

file("a sampled trace says why it has no short-lived blocks", "sampled", async (viewer) => {
    await viewer.tab("Short-lived");
    assert.match(await viewer.text("#panel"), /not available in a sampled trace[^]*without --sample/);
});
