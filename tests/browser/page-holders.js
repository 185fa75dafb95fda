/* The tab Holders. */
import assert from "node:assert/strict";

import { both, file, served, sorted, sumOf } from "./driver.js";
import { AFTER, KIB, at, footer, sum } from "./scans.js";

const HOLDERS = "What holds the most";

/** Opens every row of a tree and shows all that the page has, and gives the rows with their depths. */
async function wholeTree(viewer, name) {
    const tree = viewer.page.locator(`table[aria-label="${name}"]`);
    await tree.evaluate((table) => {
        for (let next; (next = table.querySelector(".twisty[aria-expanded=false], .is-rest button"));) next.click();
    });
    const texts = await tree.locator("tbody .limb").evaluateAll((limbs) => limbs.map((limb) => ({
        depth: Number(limb.style.getPropertyValue("--depth")), isRest: Boolean(limb.querySelector(".is-rest")),
        ...Object.fromEntries([["label", ".label"], ["root", ".root"], ["member", ".pointer"], ["title", ".title"],
            ["site", "summary .name"], ["place", "summary .place"]].map(
            ([key, selector]) => [key, limb.querySelector(selector)?.textContent.trim() ?? ""])),
    })));
    return (await viewer.rows(name)).map((row, i) =>
        ({ ...texts[i], blocks: row.blocks || 0, bytes: row.bytes || 0, own: row.own_bytes || 0 }));
}

function childrenOf(rows, index) {
    const depth = rows[index]?.depth ?? -1;
    const end = rows.findIndex((row, i) => i > index && row.depth <= depth);
    return rows.slice(index + 1, end < 0 ? undefined : end).filter((row) => row.depth === depth + 1);
}

function assertAddsUp(rows, whole) {
    assert.equal(sum(childrenOf(rows, -1), "bytes"), whole);
    for (const [i, row] of rows.entries())
        if (!row.isRest) assert.equal(row.own + sum(childrenOf(rows, i), "bytes"), row.bytes, row.label);
}

both("a sentinel leads to its holder", "snapshot", async (viewer) => {
    const evicted = viewer.process.checkpoints.find(({ name }) => name === "evicted");
    await viewer.tab("Holders");
    await viewer.click("List 4 checkpoints");
    await viewer.click("cleared", "#panel");
    await viewer.click("replay", "#panel");
    assert.match(await viewer.text("[aria-label=Chains]"), /"replay" is not held/);

    await viewer.click("evicted", "#panel");
    assert.deepEqual((await viewer.texts("[aria-label=Sentinels] .link")).sort(),
        Object.keys(evicted.sentinels).sort());
    const places = ["live", "stack", "static", "mapping", "residue", "live_bytes"];
    assert.deepEqual(sorted(await viewer.rows("Sentinels"), places),
        sorted(Object.values(evicted.sentinels), places));
    const reach = ["reachable_blocks", "reachable_bytes", "exclusive_bytes"];
    assert.deepEqual(sorted(await viewer.rows("Named roots"), reach), sorted([evicted.roots.snapshot], reach));
    const holders = await wholeTree(viewer, HOLDERS);
    assertAddsUp(holders, evicted.live_bytes);
    for (const { depth, retained_bytes } of evicted.holders)
        assert.ok(holders.some((row) => row.depth === depth && row.bytes === retained_bytes), `${retained_bytes}`);

    const [{ steps }] = viewer.trace.why.processes[0].chains;
    assert.deepEqual(await viewer.texts(".chain .is-root .title"), ['root "snapshot"']);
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
    assert.deepEqual(await footer(viewer, "Leaks"), []);
    assert.match(await viewer.text(".chain >> nth=0"), /nothing \(lost\)/);

    await viewer.tab("Short-lived");
    const [first] = await viewer.rows("Short-lived");
    assert.match(first.site, /^scribble/);
    assert.deepEqual([first.temporary, first.ratio, first.mean], [500, "100%", 32]);
});

file("lost cycles are shown with their loop and their closing edge", "cycles", async (viewer) => {
    await viewer.open(at(viewer, "exit"));
    assert.match(await viewer.text(".cycle strong"), /lost in 500 cycles/);
    assert.deepEqual(await viewer.texts(".cycle .loop"), ["Session ─.connection→ Connection ─.session→ Session "]);
    assert.deepEqual(await viewer.texts(".chain .pointer"), [".connection", ".session", ".buffer"]);
    assert.deepEqual(await viewer.texts(".chain .is-closing .title"), ["back to the first Session: a cycle"]);
    assert.deepEqual(await viewer.texts(".chain th"),
        ["Root, member and blocks Allocated by", "Blocks", "Own", "Leads to"]);
    assertAddsUp(await wholeTree(viewer, "Lost structures"), viewer.process.leaks.bytes);
});

file("the leaks that are not listed are added up", "long", async (viewer) => {
    const rest = viewer.process.leaks.sites.slice(20);
    await viewer.open({ ...at(viewer, "exit"), "rows-leaks": "50" });
    const [row] = await footer(viewer, "Leaks");
    assert.deepEqual([row.name, row.bytes, row.blocks],
        [`${rest.length} more sites --top 0 lists all`, sum(rest, "direct_bytes"), rest.length]);
});

both("the holders past --top are a row for the rest", "many", async (viewer) => {
    const { holders, live_bytes } = viewer.process.checkpoints[AFTER];
    await viewer.open({ tab: "holders" });
    const atFirst = (await viewer.rows(HOLDERS)).filter(({ name }) => /^global|^24 more/.test(name));
    assert.equal(sum(atFirst, "bytes"), live_bytes);
    const rows = await wholeTree(viewer, HOLDERS);
    assertAddsUp(rows, live_bytes);
    const cut = holders.filter(({ depth }) => !depth).slice(20);
    const { label, bytes, blocks } = rows.at(-1);
    assert.deepEqual([label, bytes, blocks],
        [`${cut.length} more holders --top 0 lists all`, sum(cut, "retained_bytes"), sum(cut, "retained_blocks")]);

    await viewer.page.reload();
    await viewer.settled();
    assert.equal((await viewer.rows(HOLDERS)).length, rows.length);
});

file("--top 0 cuts no holder, and says where the tree ends", "many-whole", async (viewer) => {
    await viewer.open({ tab: "holders" });
    const rows = await wholeTree(viewer, HOLDERS);
    assertAddsUp(rows, viewer.process.checkpoints[AFTER].live_bytes);
    assert.deepEqual(rows.filter(({ root }) => root.includes("held_")).map(({ bytes }) => bytes),
        Array.from({ length: 33 }, (_, i) => (33 - i) * KIB));
    assert.deepEqual(childrenOf(rows, 1).map(({ member, bytes }) => [member, bytes]),
        [[".large", 300_000], [".small", 40], [".tiny", 6]]);
    assert.deepEqual(rows.filter(({ isRest }) => isRest).map(({ label, bytes }) => [label.split(";")[0], bytes]),
        [["below the last level that this tree can have", 3 * 4000]]);
    assert.deepEqual((await wholeTree(viewer, "Lost structures")).filter(({ isRest }) => isRest), []);
});

file("cycles, lost structures and exemptions add up", "many", async (viewer) => {
    const triangle = (33 * 34) / 2;
    await viewer.open({ tab: "holders" });
    await viewer.click("exit", ".leaked");
    for (const [name, noun, whole] of [["Cycles", "cycle shapes", triangle + 33 * 8],
        ["Leaks", "sites", triangle + 33 * 8], ["Exempted", "sites", triangle]]) {
        const [rows, [rest]] = [await viewer.rows(name), await footer(viewer, name)];
        assert.deepEqual([sum(rows, "bytes") + rest.bytes, rest.name],
            [whole, `${33 - rows.length} more ${noun} --top 0 lists all`]);
    }
    const rows = await wholeTree(viewer, "Lost structures");
    assertAddsUp(rows, triangle + 33 * 8);
    assert.deepEqual([rows.at(-1).label, rows.at(-1).blocks], ["other chains --top 0 lists all", 13]);
    await viewer.click("Go to the leaks");
    assert.equal(await viewer.focused(), "Leaks");
});

file("what is new is listed by member", "many", async (viewer) => {
    await viewer.open({ tab: "holders" });
    assert.deepEqual((await viewer.rows("Growth")).map(({ name, bytes }) => [name, bytes]),
        [["struct cache::large", 300_000]]);
});

file("with no types, what is new is listed by root", "untyped", async (viewer) => {
    await viewer.open({ tab: "holders" });
    assert.deepEqual((await viewer.rows("Growth")).map(({ name, bytes }) => [name, bytes]),
        [["global cache in many_holders", 300_000]]);
});

served("holders and their lines can be read in a narrow window", "many", async (viewer) => {
    await viewer.open({ tab: "holders" });
    const [top] = await wholeTree(viewer, HOLDERS);
    assert.match(`${top.root} ${top.site} ${top.place}`, /^global cache in .* change many_holders.c:\d+$/);
    for (const width of [1400, 800, 640]) {
        await viewer.resize(width);
        const faults = await viewer.page.locator("#panel :is(.table, .label, summary .place)").evaluateAll(
            (boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1 || !box.offsetWidth
                || (box.matches(".label") && box.offsetHeight > 70)).map((box) => box.textContent));
        assert.deepEqual(faults, [], `at ${width} px`);
    }
});

/** Each line of the report's "What holds the most" must be a row of the page, in the same words. */
async function matchesReport(viewer) {
    const { text, checkpoint } = viewer.trace;
    await viewer.open(at(viewer, checkpoint));
    const rows = await wholeTree(viewer, HOLDERS);
    assertAddsUp(rows, viewer.process.checkpoints.find(({ name }) => name === checkpoint).live_bytes);
    const table = text.split(HOLDERS)[1].split("\n\n")[0].replace(/\n {19,}(?=[a-z])/g, " ");
    const lines = [...table.matchAll(/^ +[\d.]+ \w+ +([\d,]+) +(.*)$/gm)];
    assert.ok(lines.length > 2, table);
    for (const [, blocks, words] of lines) {
        // The terminal shortens what is too wide for it.
        const start = words.split("…")[0].replace(/ +/g, " ").replace(/\(.*?\)(?= at )| \(inlined\)/g, "");
        const spellings = rows.filter((row) => row.blocks === Number(blocks.replaceAll(",", ""))).flatMap(
            ({ root, member, title, site, place }) => [root, ...[` at ${place}`, ` in ${place}`].map(
                (where) => `${member} ${title} from ${site.replace(/ \(.*\)$/, "")}${where}`.trim())]);
        assert.ok(spellings.some((one) => one.startsWith(start)), `${start} is none of ${spellings.join(" | ")}`);
    }
}

file("the holders of a C++ program are the report's", "cycles", matchesReport);
file("the holders of a Rust program are the report's", "rust", matchesReport);
file("the holders of a Python program are the report's", "python", matchesReport);
file("the holders of Python's own arenas are the report's", "pymalloc", matchesReport);

file("a Python program's chains are worded as `why` words them", "python", async (viewer) => {
    await viewer.open(at(viewer, "held"));
    const rows = (await wholeTree(viewer, "Chain tree")).filter(({ isRest }) => !isRest);
    assert.ok(rows.some(({ title }) => title.includes("in __main__")), rows.map(({ title }) => title).join());
    const why = viewer.trace.why.replace(/\s+/g, " ");
    for (const { member, title, place } of rows)
        for (const words of [`${member} ${title}`, place]) assert.ok(why.includes(words), `${words} is not in ${why}`);
});

file("a very long chain keeps its ends, and can be read in a narrow window", "chained", async (viewer) => {
    await viewer.resize(640);
    await viewer.open({ tab: "holders" });
    const rows = await viewer.rows("Chain tree");
    assert.deepEqual([...new Set(rows.map(({ bytes }) => bytes))], [64]);
    const [skipped] = await viewer.texts(".chain .is-skipped .title");
    assert.equal(await viewer.page.locator(".chain .is-blocks").count() + Number.parseInt(skipped, 10), 200);
    const { width } = await viewer.page.locator(".chain .site").last().boundingBox();
    const label = await viewer.page.locator(".chain .label").last().boundingBox();
    assert.ok(label.x < 200 && width > 400, `${label.x}, ${width}`);
});

both("any of a hundred checkpoints can be reached", "repeated", async (viewer) => {
    const { page } = viewer;
    const heading = () => viewer.text("#panel .scan");
    await viewer.open({ tab: "holders" });
    assert.match(await heading(), /New since checkpoint again#99/);
    await page.getByRole("combobox", { name: "Checkpoint" }).selectOption("102");
    await viewer.settled();
    await viewer.click("Earlier");
    assert.deepEqual([await viewer.state("checkpoint"), await viewer.focused()], [["101"], "Earlier"]);

    const options = await viewer.texts(".checkpoints option");
    const missing = options.findIndex((option) => option.endsWith("totals only"));
    assert.deepEqual([options.length, missing >= 0], [103, viewer.mode === "file"]);
    await viewer.open({ tab: "holders", checkpoint: `${viewer.mode === "file" ? missing : 4}` });
    assert.match(await heading(), viewer.mode === "file" ? /only the totals of .*--checkpoint '\w+#\d+'/s
        : /New since checkpoint again#2/);
});

both("the checkpoints are those of the chosen process", "two", async (viewer) => {
    const { pid, checkpoints } = viewer.trace.report.processes.find(({ command }) => command[0].endsWith("long_lists"));
    await viewer.open({ tab: "holders" });
    assert.match(await viewer.text(".tree .root >> nth=0"), /global cache/);
    await viewer.open({ tab: "holders", process: `${pid}` });
    assert.equal((await viewer.texts(".checkpoints option")).length, checkpoints.length);
    assertAddsUp(await wholeTree(viewer, HOLDERS), Math.max(...checkpoints.map(({ live_bytes }) => live_bytes)));
});

both("a process with no checkpoint shows none of another's", "child", async (viewer) => {
    const { processes } = viewer.trace.report;
    const [shell] = processes;
    assert.ok(!shell.checkpoints?.length);
    for (const state of [{ tab: "types", checkpoint: "0" }, { tab: "holders" }]) {
        await viewer.open({ ...state, process: `${shell.pid}` });
        assert.match(await viewer.text("#panel"), new RegExp(`^\\w*sh \\(${shell.pid}\\) has no checkpoint`));
        assert.equal(await viewer.page.locator("#panel table").count(), 0);
    }
    await viewer.click("Remove the process filter");
    assert.deepEqual(await viewer.state("process"), []);
    assertAddsUp(await wholeTree(viewer, HOLDERS), processes.at(-1).checkpoints[AFTER].live_bytes);
});

both("a checkpoint that failed says so, and why", "failed", async (viewer) => {
    const { error } = viewer.process.checkpoints.find(({ name }) => name === "now");
    assert.ok(error);
    for (const tab of ["holders", "types"]) {
        await viewer.open({ ...at(viewer, "now", tab), checkpoints: "all" });
        assert.deepEqual((await viewer.texts(".checkpoints option")).map((text) => text.replace(/: [^,]*/, "")),
            ["now, failed", "exit"]);
        assert.deepEqual(await viewer.texts("[aria-label=Checkpoints] .badge"), ["failed"]);
        assert.ok((await viewer.text("#panel .scan")).startsWith(`Checkpoint now failed: ${error}.`));
    }
});

file("a named root's shares say whether they are owners or phases", "snapshot", async (viewer) => {
    const { owners, phases } = viewer.process.checkpoints.find(({ name }) => name === "evicted").roots.snapshot;
    await viewer.open(at(viewer, "evicted"));
    const lines = await viewer.texts("[aria-label='Named roots'] td > .shares");
    assert.deepEqual(await viewer.texts(".shares > .by"), ["by owner", "by phase"]);
    for (const [i, shares] of [owners, phases].entries())
        for (const name of Object.keys(shares)) assert.ok(lines[i].includes(name), `${name} is not in ${lines[i]}`);
});

file("several blocks of which only the start is known read as a phrase", "threads", async (viewer) => {
    await viewer.open({ tab: "holders" });
    const titles = (await wholeTree(viewer, HOLDERS)).map(({ title }) => title);
    assert.ok(titles.includes("3 blocks that start with union dtv"), titles.join());
});
