/* A list of test cases whose results go to pytest, as one JSON object on stdout. */

const cases = new Map();

/** tests/lib/node_cases.py finds the names in the source, so each call must start a line. */
export function test(name, body) {
    if (cases.has(name)) throw new Error(`two cases are named ${name}`);
    cases.set(name, body);
}

/** Prints null for each case that passes, and the error of each that fails. */
export async function runCases(atOnce = 1) {
    const results = {};
    const waiting = [...cases];
    await Promise.all(Array.from({ length: atOnce }, async () => {
        while (waiting.length) {
            const [name, body] = waiting.shift();
            try {
                await body();
                results[name] = null;
            } catch (error) {
                results[name] = String(error?.stack ?? error);
            }
        }
    }));
    console.log(JSON.stringify(results));
}
