/* The page's arithmetic against the brute force of model.js. It needs no browser.
 *
 * The first argument is a JSON file with the page's tables of units, and numbers as the analyzer words them. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { bytes, duration, many, parseSpan, percent, setFormat, spellSpan } from "heapsake/base/format.js";
import { Analysis } from "heapsake/calls/analysis.js";
import { butterfly, pathTo } from "heapsake/calls/butterfly.js";
import { weighAny } from "heapsake/calls/call-tree.js";
import { Stacks } from "heapsake/calls/stacks.js";
import { State } from "heapsake/state/url-state.js";
import { firstRows } from "heapsake/widgets/table.js";

import { runCases, test } from "./cases.js";
import * as model from "./model.js";

const KEY = "allocated_bytes";
const { format, worded } = JSON.parse(readFileSync(process.argv[2], "utf8"));
setFormat(format);

function eachRun(check) {
    for (let seed = 1; seed <= 400; seed++) {
        const { code, view, pick } = model.randomRun(seed);
        const analysis = new Analysis(new Stacks(code), view);
        try {
            check({ analysis, stacks: analysis.stacks, sites: model.spellOut(code, view, KEY), pick });
        } catch (error) {
            throw new Error(`seed ${seed}: ${error.stack}`);
        }
    }
}

/** Mostly a piece of some stack, and sometimes names that may be in none. */
function pickRun({ sites, stacks, pick }) {
    if (!sites.length || !pick(5))
        return Array.from({ length: pick(4) }, () => stacks.names[pick(stacks.names.length)]);
    const { names } = sites[pick(sites.length)];
    const start = pick(names.length);
    return names.slice(start, start + 1 + pick(6));
}

function eachWing(check) {
    eachRun((given) => {
        const { analysis, stacks, sites, pick } = given;
        for (let round = 0; round < 8; round++) {
            const run = pickRun(given);
            const rowsMax = pick(4) ? 1000 : pick(4);
            const found = butterfly(analysis.tree, analysis.weights(KEY),
                run.map((name) => stacks.numbers.get(name)), rowsMax);
            assert.equal(found.value, model.carried(sites, run), `what ${run} carries`);
            for (const [side, expected] of Object.entries(model.wings(sites, run)))
                check({ wing: found[side], value: found.value, expected, rowsMax, names: stacks.names });
        }
    });
}

function oneChain(depth, names) {
    const nodes = Array.from({ length: depth + 2 }, (_, node) => node);
    const stack = nodes.slice(2);
    return new Analysis(new Stacks({
        locations: names.map((name) => ({ function: name, file: "", place: "m", module: "m" })),
        frames: names.map((_, location) => [location]),
        stacks: { parent: nodes.map((node) => (node > 2 ? node - 1 : 0)), frame: nodes.map((n) => n % names.length),
            folds: [] },
    }), { sites: { stack, [KEY]: stack.map((node) => (node === depth + 1 ? 1000 : 0)) }, hidden: [] });
}

test("a function's self and total count each stack once", () => eachRun(({ analysis, stacks, sites }) => {
    const { self, total } = analysis.functions(KEY);
    assert.deepEqual([...total], stacks.names.map((name) => model.carried(sites, [name])));
    assert.deepEqual([...self],
        stacks.names.map((name) => model.sum(sites.filter(({ names }) => names.at(-1) === name))));
}));

test("a search counts each stack once", () => eachRun(({ analysis, stacks, sites, pick }) => {
    const chosen = stacks.names.map(() => !pick(3));
    assert.equal(weighAny(analysis.tree, analysis.weights(KEY), chosen),
        model.sum(sites.filter(({ names }) => names.some((name) => chosen[stacks.numbers.get(name)]))));
}));

test("callers and callees are exact, and fold under half a percent", () => {
    let foldedBySize = 0;
    eachWing(({ wing, value, expected, rowsMax, names }) => {
        const lines = wing.rows.flat().map((cell) =>
            `${pathTo(cell).map((fn) => names[fn])}${cell.folded ? ` folds ${cell.folded}` : ""}: ${cell.value}`);
        assert.deepEqual(lines.sort(), model.boxes(expected, value / 200, rowsMax).sort());
        foldedBySize += rowsMax === 1000 && wing.rows.flat().some((cell) => cell.folded);
    });
    assert.ok(foldedBySize > 500, `only ${foldedBySize} wings had something to fold`);
});

test("the nearest callers and callees are listed with none folded", () => eachWing(({ wing, expected, names }) => {
    assert.deepEqual(wing.nearest.map(({ fn, value }) => `${names[fn]}: ${value}`).sort(),
        model.boxes(expected, 0, 1).filter((line) => !line.includes(" folds ")).sort());
}));

test("a box lies within its inner neighbour, and overlaps no other", () => eachWing(({ wing, value }) => {
    wing.rows.forEach((row, depth) => row.forEach((cell, i) => {
        const inner = cell.inner ?? { start: 0, value };
        assert.ok(depth ? wing.rows[depth - 1].includes(cell.inner) : !cell.inner);
        assert.ok(cell.start >= inner.start && cell.start + cell.value <= inner.start + inner.value);
        assert.ok(!i || cell.start >= row[i - 1].start + row[i - 1].value);
    }));
}));

test("hot paths are the longest runs that carry the share", () => eachRun(({ analysis, stacks, sites }) => {
    for (const share of [1, 10, 25, 60]) {
        const found = analysis.hotPaths(KEY, share).map(
            ({ functions, value }) => `${functions.map((fn) => stacks.names[fn])}: ${value}`);
        assert.deepEqual(found.sort(), model.hotPaths(sites, Math.max(1, (model.sum(sites) * share) / 100)).sort());
    }
}));

test("sites are spelled, and merged by line, without hidden frames", () => eachRun(({ analysis, stacks, sites }) => {
    const spell = (stack) => stacks.expand(stack, analysis.hidden).frames;
    assert.deepEqual(analysis.sites.stack.map((stack) => spell(stack).reverse()), sites.map(({ shown }) => shown));
    const lineOf = (at) => at && `${model.nameOf(at)} ${at.place}`;
    const lines = analysis.grouped("line");
    assert.deepEqual(lines.stack.map((stack, row) => [lineOf(spell(stack)[lines.user_frame[row]]), lines[KEY][row]]),
        model.sumsBy(sites, ({ shown }, site) => lineOf(shown.at(-1 - analysis.sites.user_frame[site]))));
}));

test("sites that differ only in hidden or folded frames are one", () => eachRun(({ analysis, stacks, sites }) => {
    const expected = analysis.hidden.includes(1) || stacks.folds.includes(1)
        ? model.sumsBy(sites, ({ left, truncated }) => [truncated, left.map((at) => [at.function, at.place])].join())
        : model.sumsBy(sites, (_, site) => site);
    assert.deepEqual(analysis.grouped("stack")[KEY], expected.map(([, value]) => value));
}));

test("a search finds the stacks that show a frame", () => eachRun(({ analysis, stacks, sites }) => {
    const wanted = (at) => at.function === "a" && at.line === 1;
    assert.deepEqual(analysis.sites.stack.map(stacks.having(wanted, analysis.hidden)),
        sites.map(({ left }) => left.some(wanted)));
}));

test("a name alone stands for all its namesakes", () => eachRun((given) => {
    const { analysis, sites } = given;
    const run = pickRun(given).map((name) => (given.pick(2) ? name.replace(/^d .*/, "d") : name));
    const merge = (names) => names.map((name) => (run.includes("d") ? name.replace(/^d .*/, "d") : name));
    const expected = model.carried(sites.map(({ names, value }) => ({ names: merge(names), value })), merge(run));
    const { tree, run: numbers } = analysis.resolve(run);
    assert.equal(butterfly(tree, analysis.weights(KEY), numbers, 0).value, expected);
    assert.equal(analysis.carries(KEY, run), expected > 0);
}));

test("other weights are added up for the same boxes", () => eachRun((given) => {
    const { analysis, stacks, sites } = given;
    const run = pickRun(given);
    const others = sites.map(({ names }, site) => ({ names, value: analysis.sites.allocations[site] }));
    const found = butterfly(analysis.tree, analysis.weights(KEY), run.map((name) => stacks.numbers.get(name)), 1000,
        [analysis.weights("allocations")]);
    assert.deepEqual(found.beside, [model.carried(others, run)]);
    for (const [side, expected] of Object.entries(model.wings(others, run)))
        for (const cell of found[side].rows.flat().filter(({ folded }) => !folded)) {
            const path = pathTo(cell).map((fn) => stacks.names[fn]);
            assert.deepEqual(cell.beside,
                [model.sum(expected.filter(({ names }) => path.every((name, i) => names[i] === name)))]);
        }
}));

test("a stack of 100,000 frames overflows nothing", () => {
    const analysis = oneChain(100_000, ["ping", "pong"]);
    assert.deepEqual([...analysis.functions(KEY).total], [0, 0, 1000, 1000]);
    const { value, callees } = butterfly(analysis.tree, analysis.weights(KEY), [3, 2, 3], Infinity);
    assert.deepEqual([value, callees.rows.length], [1000, 100_000 - 4]);
    assert.equal(analysis.stacks.expand(100_001, analysis.hidden).frames.length, 100_000);
});

test("a recursion 8,000 deep is one hot path", () => {
    const paths = oneChain(8000, ["ping", "pong"]).hotPaths(KEY, 5);
    assert.deepEqual(paths.map(({ value, functions }) => [value, functions.length]), [[1000, 8000]]);
});

test("the first rows are those of a stable sort", () => {
    for (let seed = 1; seed <= 300; seed++) {
        const pick = model.random(seed);
        const rows = Array.from({ length: pick(200) }, (_, id) => ({ id, value: pick(1 + seed) }));
        const [limit, sign] = [1 + pick(30), pick(2) ? -1 : 1];
        assert.deepEqual(firstRows(rows, limit, (row) => row.value, sign < 0),
            [...rows].sort((a, b) => sign * (a.value - b.value)).slice(0, limit));
    }
});

test("a range of time survives spelling to a thousandth of its length", () => {
    const pick = model.random(7);
    for (let round = 0; round < 2000; round++) {
        const start = pick(1000) * 10 ** pick(10) + pick(1000);
        const end = start + 1 + pick(1000) * 10 ** pick(9);
        const parsed = parseSpan(spellSpan([start, end]), 0);
        assert.ok([start, end].every((time, i) => Math.abs(parsed[i] - time) <= (end - start) / 1000),
            `${start}..${end} came back as ${parsed}`);
    }
    assert.deepEqual(["2ms..", "..1.5us", "1m", "0..1s", "5", "1µs..1MIN"].map((text) => parseSpan(text, 9e9)),
        [[2e6, 9e9], [0, 1500], [6e10, 6e10], [0, 1e9], [5e9, 5e9], [1e3, 6e10]]);
    for (const text of ["", "5x", "1constructor", "2s..1s", "1s..2s..3s"]) assert.equal(parseSpan(text, 9e9), null);
});

test("any name survives the URL", () => {
    const names = ["a&b=c", "#", "%41+ ", "__proto__", "é\n", ""];
    const state = new State(`#${new State("").with({ focus: names }).withFilter("owner", names[0])}`);
    assert.deepEqual([state.all("focus"), state.filters], [names, [["owner", names[0]]]]);
});

test("sizes, times and counts are worded as in the terminal", () => {
    assert.ok(worded.length > 10_000);
    for (const [number, ...texts] of worded) {
        assert.deepEqual([number, bytes(number)], [number, texts[0]]);
        if (Number.isSafeInteger(number))
            assert.deepEqual([number, duration(number), many(number, "process")], [number, ...texts.slice(1)]);
    }
});

test("a share is never rounded to all or nothing", () => {
    assert.deepEqual([0, 1, 5000, 9999, 10000].map((part) => percent(part, 10000)),
        ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]);
});

await runCases();
