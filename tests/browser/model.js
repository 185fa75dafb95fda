/* Random runs, and what the page should work out from them, by brute force over spelled-out stacks. */

export function random(seed) {
    let state = Math.imul(seed, 0x9e3779b1) | 1;
    return (below) => {
        state ^= state << 13;
        state ^= state >>> 17;
        state ^= state << 5;
        return (state >>> 0) % below;
    };
}

/** Few names make much recursion; weights that differ a thousandfold make nodes to fold. */
export function randomRun(seed) {
    const pick = random(seed);
    const list = (length, item) => Array.from({ length }, (_, index) => item(index));
    const names = ["a", "__proto__", "constructor", "d", "e", "f", "g"].slice(0, 1 + pick(7));
    const folding = seed % 5 < 2;
    const locations = list(1 + pick(12), () => {
        const [name, line] = [names[pick(names.length)], 1 + pick(2)];
        const home = name === "d" ? ["f.c", "g.c"][pick(2)] : undefined;
        const file = home ?? "f.c";
        return { function: name, home, file, line, place: `${file}:${line}`, module: "m", folded: !pick(3) };
    });
    const frames = list(1 + pick(10), () => list(pick(4) ? 1 : 2 + pick(2), () => pick(locations.length)));
    const parent = [0, 0];
    const frame = [0, 0];
    for (let left = pick(60); left > 0; left--) {
        parent.push(pick(2) ? parent.length - 1 : pick(parent.length));
        frame.push(pick(frames.length));
    }
    const stack = [...parent.keys()].filter(() => pick(2));
    const weights = () => stack.map(() => [0, 1 + pick(9), 1 + pick(999), 2 ** 33 + pick(9)][pick(3 + (seed % 2))]);
    const sites = { stack, allocations: weights(), allocated_bytes: weights(), bytes_at_peak: weights(),
        unfreed_bytes: weights(), temporary: weights() };
    const hidden = seed % 3 ? [] : [...locations.keys()].filter(() => !pick(3));
    const code = { locations, frames, stacks: { parent, frame, folds: folding ? parent.map(() => pick(2)) : [] } };
    sites.user_frame = spellOut(code, { sites, hidden }, "allocations").map(({ shown }) => pick(shown.length || 1));
    return { code, view: { sites, hidden }, pick };
}

export function nameOf(location) {
    return location.home ? `${location.function} (${location.home})` : location.function;
}

/** Each site with its locations, those that folding leaves, and their names; the outermost first. */
export function spellOut({ locations, frames, stacks }, { sites, hidden }, key) {
    return sites.stack.map((stack, site) => {
        const spelled = [];
        let node = stack;
        for (; node > 1; node = stacks.parent[node]) spelled.push(...frames[stacks.frame[node]]);
        const shown = spelled.filter((index) => !hidden.includes(index)).map((index) => locations[index]).reverse();
        const left = shown.filter(({ folded }) => !(folded && stacks.folds[stack]));
        const names = [...node ? ["(unknown callers)"] : [], ...left.map(nameOf)];
        return { shown, left, truncated: node === 1, names: names.length ? names : ["(no stack)"],
            value: sites[key][site] };
    });
}

export function sum(items) {
    return items.reduce((total, { value }) => total + value, 0);
}

/** Each key with the sum of its sites, in order of first use. */
export function sumsBy(sites, keyOf) {
    const keys = sites.map(keyOf);
    return [...new Set(keys)].map((key) => [key, sum(sites.filter((_, site) => keys[site] === key))]);
}

export function firstIndexOf(names, run) {
    return names.findIndex((_, start) => run.every((name, i) => names[start + i] === name));
}

export function carried(sites, run) {
    return sum(sites.filter(({ names }) => firstIndexOf(names, run) >= 0));
}

/** For each side, the sites that have the run, each with its names from the run outwards. */
export function wings(sites, run) {
    const having = sites.filter(({ names, value }) => value && firstIndexOf(names, run) >= 0);
    const side = (cut) => having.map(({ names, value }) => ({ names: cut(names, firstIndexOf(names, run)), value }));
    return {
        callers: side((names, at) => names.slice(0, at).reverse()),
        callees: side((names, at) => names.slice(at + run.length)),
    };
}

/** A line for each box of a wing. */
export function boxes(sites, least, rowsMax, path = []) {
    const groups = [...new Set(sites.map(({ names }) => names[path.length]))].filter(Boolean).map((name) => {
        const under = sites.filter(({ names }) => names[path.length] === name);
        return { name, under, value: sum(under) };
    });
    const folded = groups.filter(({ value }) => value < least || path.length >= rowsMax);
    return [
        ...folded.length ? [`${path} folds ${folded.length}: ${sum(folded)}`] : [],
        ...groups.filter((group) => !folded.includes(group)).flatMap(({ name, under, value }) =>
            [`${[...path, name]}: ${value}`, ...boxes(under, least, rowsMax, [...path, name])]),
    ];
}

export function hotPaths(sites, least) {
    const weights = new Map();
    for (const { names, value } of sites) {
        const runs = names.flatMap((_, start) => names.slice(start).map((_, i) => names.slice(start, start + i + 1)));
        for (const run of new Set(runs.map(String))) weights.set(run, (weights.get(run) ?? 0) + value);
    }
    const heavy = [...weights].filter(([, value]) => value >= least);
    return heavy.filter(([run]) => !heavy.some(([other]) => other !== run && `,${other},`.includes(`,${run},`)))
        .map(([run, value]) => `${run}: ${value}`);
}
