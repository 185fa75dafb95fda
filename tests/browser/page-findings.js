/* The Findings tab, against what `heapsake explain` says. */
import assert from "node:assert/strict";
import { rmSync } from "node:fs";

import { both, file, pick, served, sumOf } from "./driver.js";

/** The terminal breaks its lines, and the page has its own spaces. */
function squeezed(text) {
    return text.replace(/\s+/g, " ").trim();
}

function findings(viewer) {
    return viewer.page.locator(".finding").evaluateAll((articles) => articles.map((article) => {
        const all = (selector) => [...article.querySelectorAll(selector)].map((element) => element.textContent);
        return {
            kind: all(".kind")[0], bytes: Number(article.querySelector("h2 data").value), text: all(".sentence")[0],
            type: article.querySelector("[data-label=type] span")?.title ?? null, path: all("[data-label=path] span"),
            advice: all("[data-label=try]"), command: all("[data-label=more]")[0],
        };
    }));
}

async function sameAsExplain(viewer) {
    const { explain, screen } = viewer.trace;
    await viewer.open({});
    await viewer.page.reload();
    await viewer.settled();
    assert.deepEqual(await findings(viewer), explain.findings.map((one) => ({
        ...pick(one, "kind", "bytes", "type", "path", "command"),
        text: `${one.text}.`, advice: (one.advice ?? []).map(({ text }) => text),
    })));
    assert.deepEqual(await viewer.texts("#panel .limit"),
        explain.notes.map((text) => `Note: ${text.replaceAll("`", "")}.`));
    // The title is left out, since the terminal cuts a long command.
    const lines = (await viewer.texts(".run-summary :is(p, li)")).slice(1);
    const summary = squeezed(lines.join(" ").replace(/Resident memory$/, ""));
    assert.match(summary, /It ran for/);
    assert.ok(squeezed(screen.split("\n\n")[0]).endsWith(summary), `${screen} lacks ${summary}`);
}

function finding(viewer, kind) {
    return viewer.trace.explain.findings.find((one) => one.kind === kind);
}

function follow(viewer, kind, label) {
    return viewer.click(label, `.finding[data-kind=${kind}] >> nth=0`);
}

/** Follows every link from some state, and returns their labels by finding. */
async function followAll(viewer, state = { tab: "findings" }) {
    await viewer.open(state);
    const labels = await viewer.page.locator(".finding").evaluateAll((articles) => articles.map(
        (article) => [...article.querySelectorAll(".tools button")].map((link) => link.textContent)));
    for (const [index, ofFinding] of labels.entries()) {
        for (const label of ofFinding) {
            await viewer.click(label, `.finding >> nth=${index}`);
            assert.notDeepEqual(await viewer.state("tab"), ["findings"]);
            assert.equal(await viewer.page.locator("#panel .empty, #filter-error:visible").count(), 0, label);
            assert.ok(await viewer.page.locator("#panel :is(.box, tbody tr)").count(), label);
            await viewer.travel(-1);
        }
    }
    return labels;
}

both("the page opens on explain's findings", "search", async (viewer) => {
    await sameAsExplain(viewer);
    assert.deepEqual(await viewer.texts("[role=tab][aria-selected=true]"), ["Findings"]);
    assert.ok(finding(viewer, "cycle") && finding(viewer, "churn"));
    assert.doesNotMatch(await viewer.text("#panel"), /whatever the filters|Nothing stands out/);
});

file("a finding has its line, which opens into its stack", "search", async (viewer) => {
    await viewer.tab("Findings");
    const lines = await viewer.texts(".finding summary");
    viewer.trace.explain.findings.forEach(({ frames, user_frame }, i) => {
        const { file: path, line } = frames[user_frame];
        assert.ok(lines[i].includes(`${path.split("/").at(-1)}:${line}`), lines[i]);
    });
    await viewer.page.locator(".finding[data-kind=cycle] summary").press("Enter");
    await viewer.page.locator(".finding li").first().waitFor();
    assert.equal((await viewer.texts(".finding li")).length, finding(viewer, "cycle").frames.length);
});

both("no link of a finding leads to an empty panel", "search", async (viewer) => {
    const labels = await followAll(viewer);
    assert.ok(labels.every((ofFinding) => ofFinding.includes("Flame graph")));
    const cycle = viewer.trace.explain.findings.indexOf(finding(viewer, "cycle"));
    assert.deepEqual(labels[cycle], ["Holders", "Types", "Flame graph"]);
});

served("links show what the finding is about, and drop the filters", "search", async (viewer) => {
    await viewer.open({ tab: "findings", size: "1GiB.." });
    assert.match(await viewer.text("#panel"), /whole run, whatever the filters/);
    assert.equal((await findings(viewer)).length, viewer.trace.explain.findings.length);

    await follow(viewer, "churn", "Flame graph");
    const { frames, user_frame } = finding(viewer, "churn");
    const under = viewer.process.sites.filter(
        (site) => site.frames.some((frame) => frame.function === frames[user_frame].function));
    assert.deepEqual((await viewer.boxes("run")).map(([, value]) => value),
        [under.reduce((sum, site) => sum + site.short_lived, 0)]);

    await viewer.travel(-1);
    await follow(viewer, "cycle", "Holders");
    assert.deepEqual(await viewer.state("size"), []);
    assert.match(await viewer.text("#panel"), /lost in 500 cycles/);

    await viewer.travel(-1);
    await follow(viewer, "cycle", "Types");
    assert.match(await viewer.text("#panel tr[aria-current] summary >> nth=0"),
        /^std::shared_ptr control block of Connection/);
});

served("a container's flame graph is of the checkpoint that saw it", "cleared", async (viewer) => {
    await viewer.tab("Findings");
    await follow(viewer, "holder", "Flame graph");
    assert.deepEqual(await viewer.boxes("run"), [["keep", 8 << 20]]);
    assert.match(await viewer.text(".figure:has(:checked)"), /^Live then/);
    assert.equal((await viewer.figures()).bytes_at_peak, viewer.process.checkpoints[0].live_bytes);
});

both("fragmentation has its advice, and leads to its checkpoint", "fragmented", async (viewer) => {
    await sameAsExplain(viewer);
    const { advice, checkpoint, bytes } = finding(viewer, "fragmentation");
    assert.ok(advice.length > 0);
    await follow(viewer, "fragmentation", "Resident memory");
    assert.ok((await viewer.text("#panel h2")).startsWith(`At ${checkpoint} `));
    const [, , pinned, kept] = await viewer.rows("Parts of the RSS");
    assert.equal(pinned.bytes + kept.bytes, bytes);
});

both("the flame graph of fragmentation has the blocks that pin, not the peak", "fragmented", async (viewer) => {
    await viewer.tab("Findings");
    await follow(viewer, "fragmentation", "Flame graph");
    const kept = sumOf(viewer.process, "allocated_bytes", (names) => names.includes("remember"));
    assert.deepEqual(await viewer.boxes("run"), [["filled", kept]]);
    assert.match(await viewer.text(".figure:has(:checked)"), viewer.mode === "file" ? /^Unfreed/ : /^Live then/);
});

served("a holder leads to the checkpoint of its own moment", "thinned", async (viewer) => {
    await viewer.tab("Findings");
    await follow(viewer, "holder", "Flame graph");
    assert.deepEqual(await viewer.boxes("run"), [["keep", 8 << 20]]);
    await viewer.travel(-1);
    await follow(viewer, "holder", "Holders");
    assert.match(await viewer.text("#panel option:checked"), /^full: /);
});

served("a holder that no checkpoint saw leads to its own moment", "unseen", async (viewer) => {
    await viewer.tab("Findings");
    await follow(viewer, "holder", "Flame graph");
    assert.deepEqual(await viewer.boxes("run"), [["keep", 8 << 20]]);
    assert.match(await viewer.text(".figure:has(:checked)"), /^Live then/);
});

both("every finding of a Python script opens its line and its links", "python", async (viewer) => {
    const labels = await followAll(viewer);
    const placed = viewer.trace.explain.findings.flatMap(
        ({ frames, user_frame }, i) => (frames[user_frame]?.file?.endsWith("grow.py") ? [i] : []));
    assert.ok(placed.length > 0);
    for (const index of placed) {
        assert.ok(labels[index].includes("Flame graph"));
        const article = viewer.page.locator(".finding").nth(index);
        await article.locator("summary").press("Enter");
        await article.locator("li", { hasText: /grow\.py:\d+/ }).first().waitFor();
    }
});

both("a finding of a child leads to that process and phase", "family", async (viewer) => {
    await sameAsExplain(viewer);
    const leaks = viewer.trace.explain.findings.filter(({ kind }) => kind === "leak");
    assert.deepEqual(leaks.map(({ bytes }) => bytes), [300000, 200000]);
    assert.match(await viewer.text(".finding[data-kind=leak] h2 >> nth=0"), new RegExp(`in .* \\(${leaks[0].pid}\\)`));
    await follow(viewer, "leak", "Flame graph");
    assert.deepEqual(await viewer.boxes("run"), [["lose", 300000]]);
    await viewer.travel(-1);
    await follow(viewer, "leak", "Phase <b>job</b>");
    assert.equal((await viewer.figures()).unfreed_bytes, 300000);
    assert.match(await viewer.text(".figure:has(:checked)"), /^Unfreed/);
    await followAll(viewer);
});

file("what is no block has no link to the flame graph", "unjoined", async (viewer) => {
    await sameAsExplain(viewer);
    assert.deepEqual((await findings(viewer)).map(({ kind }) => kind), ["threads"]);
    assert.deepEqual(await followAll(viewer), [[]]);
});

file("the findings past --top are counted", "many", async (viewer) => {
    await sameAsExplain(viewer);
    assert.match(await viewer.text("#panel"), /And 21 smaller findings; --top 0 shows all/);
});

file("a killed process begins with what was live", "killed", async (viewer) => {
    await sameAsExplain(viewer);
    assert.match(await viewer.text(".run-summary"), /Live at the end.*\n+.*\(\d+%\): .*keep/);
    assert.match(await viewer.text("#panel"), /Note: the trace is incomplete/);
});

file("the sizes of a sampled trace are marked as estimates", "sampled", async (viewer) => {
    await sameAsExplain(viewer);
    assert.match(await viewer.text(".finding h2 >> nth=0"), /about /);
    await followAll(viewer);
});

file("a trace with no stacks has findings with no line", "stackless", async (viewer) => {
    await sameAsExplain(viewer);
    assert.ok((await findings(viewer)).length > 0);
    assert.deepEqual(await viewer.texts("[data-label=line], .finding .tools"), []);
});

file("with no finding, it says so as explain does", "idle", async (viewer) => {
    await sameAsExplain(viewer);
    const text = await viewer.text(".no-findings");
    assert.match(text, /^Nothing stands out/);
    assert.ok(viewer.trace.screen.includes(text));
});

served("a trace that has gone leaves the other tabs working", "gone", async (viewer) => {
    rmSync(viewer.trace.location);
    await viewer.tab("Findings");
    assert.match(await viewer.text("#panel [role=alert]"), /findings are unknown: cannot open .*gone: No such file/);
    await viewer.open({ tab: "flame", size: "1.." });
    assert.equal((await viewer.figures()).allocated_bytes, viewer.process.totals.allocated_bytes);
});

file("findings fit a narrow window", "search", async (viewer) => {
    await viewer.resize(640);
    await viewer.tab("Findings");
    assert.deepEqual(await viewer.spilling("html, .finding, .finding dd"), []);
});
