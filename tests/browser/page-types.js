/* The tab Types. */
import assert from "node:assert/strict";

import { both, file, served, sorted } from "./driver.js";
import { AFTER, KIB, at, footer, sum } from "./scans.js";

async function typeRows(viewer) {
    const names = await viewer.page.locator("[aria-label=Types] tbody [data-column=name]").evaluateAll(
        (cells) => cells.map((cell) => cell.querySelector(".type-name")?.title ?? null));
    return (await viewer.rows("Types")).map((row, i) => ({ ...row, type: names[i] }));
}

async function search(viewer, text) {
    await viewer.page.getByRole("searchbox", { name: "Search types" }).fill(text);
}

function partsOf(viewer, title) {
    return viewer.page.locator(`.type[open] [aria-label="${title}"] > li`).evaluateAll((items) => items.map(
        (item) => [Number(item.querySelector("data").value), item.querySelector(".name, .pointer").textContent]));
}

async function matchesReport(viewer) {
    const { types, live_bytes } = viewer.process.checkpoints.find(({ name }) => name === viewer.trace.checkpoint);
    await viewer.open({ ...at(viewer, viewer.trace.checkpoint, "types"), "rows-types": "1000" });
    const rows = (await typeRows(viewer)).filter(({ blocks }) => blocks);
    const keys = ["type", "blocks", "bytes", "retained_bytes"];
    const shown = sorted(rows, keys);
    assert.ok(types.length > 2);
    assert.deepEqual(sorted(types, keys).filter((type) => !shown.includes(type)), []);
    assert.equal(sum(rows, "bytes"), live_bytes);
}

file("the types of a C++ program are the report's", "cycles", matchesReport);
file("the types of a Rust program are the report's", "rust", matchesReport);
file("the types of a Python program are the report's", "python", matchesReport);

both("types add up to the live bytes, however they are searched", "many", async (viewer) => {
    const { types, live_bytes, live_blocks } = viewer.process.checkpoints[AFTER];
    async function assertAddsUp(shown) {
        const [rows, [rest, total]] = [await typeRows(viewer), await footer(viewer, "Types")];
        assert.deepEqual([rows.length, ...["bytes", "blocks", "growth"].map((key) => sum([...rows, rest], key))],
            [shown, live_bytes, live_blocks, 200_000 - 5000]);
        // The one that has gone has a row too.
        assert.deepEqual([rest.name.trim(), total.bytes], [`${types.length + 1 - shown} more types`, live_bytes]);
    }
    await viewer.tab("Types");
    await assertAddsUp(25);
    await search(viewer, "SLAB_3");
    await assertAddsUp(5);
    await viewer.page.reload();
    await viewer.settled();
    assert.deepEqual((await typeRows(viewer)).map(({ bytes }) => bytes / KIB), [33, 32, 31, 30, 3]);
    await search(viewer, "no such");
    await assertAddsUp(0);
    assert.match(await viewer.text("#panel"), /No type has "no such" in its name/);
});

file("types sort by their growth, and one that has gone is listed", "many", async (viewer) => {
    const first = async () => (await typeRows(viewer)).map(({ type, bytes, growth }) => [type, bytes, growth])[0];
    await viewer.tab("Types");
    await viewer.click("Growth", "#panel");
    assert.deepEqual(await first(), ["array of long", 300_000, 200_000]);
    await viewer.click("Growth", "#panel");
    assert.deepEqual(await first(), ["struct gone", 0, -5000]);
    await viewer.click("Earlier");
    assert.equal((await typeRows(viewer))[0].growth, undefined);
});

served("a type leads to what holds it and to its line", "many", async (viewer) => {
    await viewer.tab("Types");
    await search(viewer, "short");
    await viewer.page.locator(".type > summary").focus();
    await viewer.press("Enter");
    assert.deepEqual(await partsOf(viewer, "Held by"), [[6, "struct cache::tiny"]]);
    assert.deepEqual(await partsOf(viewer, "Allocated by"), [[6, "fill"]]);
    await viewer.click("Show in Holders");
    assert.deepEqual(await viewer.texts(".tree [aria-current] .pointer"), [".tiny"]);
    await viewer.travel(-1);
    assert.equal(await viewer.page.locator(".type[open]").count(), 1);
});

file("a type marks the containers whose buffers have it", "cycles", async (viewer) => {
    const { types } = viewer.process.checkpoints.find(({ name }) => name === "exit");
    const { bytes } = types.find(({ type }) => type === "array of char");
    await viewer.open({ ...at(viewer, "exit", "types"), type: "array of char" });
    await viewer.click("Show in Holders");
    assert.ok((await viewer.texts(".tree [aria-current] .pointer")).includes(".buffer"));
    const own = await viewer.page.locator(".tree [aria-current] [data-column=own_bytes] data").evaluateAll(
        (cells) => cells.map((cell) => ({ bytes: Number(cell.value) })));
    assert.equal(sum(own, "bytes"), bytes);
    assert.match(await viewer.text(".marks"), /marked rows? ha(s|ve) all .* of array of char\./);
    await viewer.click("Unmark");
    assert.equal(await viewer.page.locator(".tree [aria-current], .marks").count(), 0);
});

both("Holders says why a type marks no row", "many", async (viewer) => {
    for (const [type, words] of [["struct slab_1", /the 1.00 KiB of struct slab_1 is in the rows for the rest/],
        ["struct gone", /no live block has the type struct gone/], ["absent", /no live block has the type absent/]]) {
        await viewer.open({ tab: "holders", type });
        assert.match(await viewer.text(".marks"), words);
        assert.equal(await viewer.page.locator(".tree [aria-current]").count(), 0);
    }
});

/** The evidence that the page gives for the one type that a search finds. */
async function assertKnownBy(viewer, state, text, source) {
    await viewer.open({ ...state, "search-types": text });
    assert.deepEqual((await typeRows(viewer)).map((row) => row.source), [source]);
}

file("a container's blocks are known by a library's call", "cycles", (viewer) =>
    assertKnownBy(viewer, at(viewer, "exit", "types"), "control block of Session", "library call"));
file("a block from calloc is known by where its pointer goes", "many", (viewer) =>
    assertKnownBy(viewer, { tab: "types" }, "slab_33", "new pointer"));
file("a Python object is known by itself", "python", (viewer) =>
    assertKnownBy(viewer, at(viewer, "held", "types"), "Slotted", "Python object"));

file("with no debug info, Types says what it needs", "untyped", async (viewer) => {
    await viewer.tab("Types");
    assert.match(await viewer.text("#panel"), /No block has a known type.*build it with -g/s);
    assert.deepEqual((await typeRows(viewer)).map(({ type, bytes }) => [type, bytes]),
        [[null, viewer.process.checkpoints[AFTER].live_bytes]]);
});

file("with no checkpoint, Types says which options take one", "sampled", async (viewer) => {
    await viewer.tab("Types");
    assert.match(await viewer.text("#panel"), /no checkpoint.*--checkpoint-auto.*--scan.*Leave out --sample/s);
});

file("a type stands apart from its holder, even the unknown", "threads", async (viewer) => {
    await viewer.resize(640);
    await viewer.tab("Types");
    const labels = await viewer.page.locator(".type > summary .label:has(.held)").evaluateAll((all) => all.map(
        ({ children }) => {
            const [name, held] = [...children].map((child) => child.getBoundingClientRect());
            return [children[0].textContent, held.left - name.right > 3 || held.top >= name.bottom - 1];
        }));
    assert.deepEqual(labels.filter(([name, isApart]) => name === "(unknown)" || !isApart), [["(unknown)", true]]);
});
