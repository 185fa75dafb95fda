/* Opens the page in a browser, and reads what it shows.
 *
 * The first argument is a JSON file from tests/lib/page_cases.py: the browser, and for each trace its
 * two URLs and what the terminal's commands say of it. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { setFormat } from "heapsake/base/format.js";

import { test } from "./cases.js";

// Only `require` looks in NODE_PATH, and the package is in the build folder.
const playwright = createRequire(import.meta.url)("playwright-core");
const given = JSON.parse(readFileSync(process.argv[2], "utf8"));
setFormat(Object.values(given.traces)[0].format);

const LAUNCHERS = {
    chromium: (executablePath) => playwright.chromium.launch({ executablePath,
        args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"] }),
    // Playwright's `firefox` needs a patched build. This one speaks WebDriver BiDi to the one that users have.
    // It cannot be told to change its colours later, so it is dark throughout.
    firefox: (executablePath) => playwright._bidiFirefox.launch({ executablePath,
        firefoxUserPrefs: { "layout.css.prefers-color-scheme.content-override": 0 } }),
};
export const browserName = given.browser;
export const browser = await LAUNCHERS[browserName](given.executable);
const VIEWPORT = { width: 1024, height: 900 };
const context = await browser.newContext({ viewport: VIEWPORT });
/** A new tab is a new process, which takes longer to start than most cases take to run. */
const idlePages = [];

class Viewer {
    /** Console messages and requests that a case expects. */
    excused = /^$/;

    constructor(page, trace, mode) {
        Object.assign(this, { page, mode, url: trace[mode], trace, process: trace.report.processes[0] });
    }

    async settled() {
        await this.page.evaluate(async () => {
            const deadline = Date.now() + 30_000;
            while (document.querySelector("[aria-busy=true]")) {
                if (Date.now() > deadline) throw new Error("the page stays busy");
                await new Promise((resolve) => setTimeout(resolve, 5));
            }
        });
    }

    /** With no tab in the state, it shows the flame graph; with no state at all, the findings. */
    async open(state = { tab: "flame" }) {
        const url = `${this.url}#${new URLSearchParams(state)}`;
        // With Firefox, `goto` waits for a load that a new hash does not cause.
        if (this.page.url().split("#")[0] !== this.url) await this.page.goto(url);
        else await this.page.evaluate((next) => next === document.location.href || new Promise((resolve) => {
            document.defaultView.addEventListener("hashchange", () => resolve(), { once: true });
            document.location.assign(next);
        }), url);
        await this.settled();
    }

    state(key) {
        return this.page.evaluate(
            (name) => new URLSearchParams(document.location.hash.slice(1)).getAll(name), key);
    }

    async click(name, within = "main", role = "button") {
        await this.page.locator(within).getByRole(role, { name, exact: true }).first().click();
        await this.settled();
    }

    tab(name) {
        return this.click(name, "#tabs", "tab");
    }

    async press(...keys) {
        for (const key of keys) {
            await this.page.keyboard.press(key);
            await this.settled();
        }
    }

    async resize(width) {
        await this.page.setViewportSize({ ...VIEWPORT, width });
        await this.page.evaluate(() => new Promise((resolve) => {
            const { requestAnimationFrame } = document.defaultView;
            requestAnimationFrame(() => requestAnimationFrame(resolve));
        }));
    }

    /** The start of the text of each element that is too narrow for its content. */
    spilling(selector) {
        return this.page.locator(selector).evaluateAll((boxes) => boxes
            .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent.slice(0, 80)));
    }

    /** Moves through the history, and waits for the page to hear of it. */
    async travel(steps) {
        await this.page.evaluate((delta) => new Promise((resolve) => {
            document.defaultView.addEventListener("popstate", () => resolve(), { once: true });
            document.defaultView.history.go(delta);
        }), steps);
        await this.settled();
    }

    text(selector) {
        return this.page.locator(selector).innerText();
    }

    texts(selector) {
        return this.page.locator(selector).allTextContents();
    }

    focused() {
        return this.page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
    }

    figures() {
        return this.page.locator("label.figure").evaluateAll((tiles) => Object.fromEntries(
            tiles.map((tile) => [tile.dataset.figure, Number(tile.querySelector("data").value)])));
    }

    /** Each row as an object, with the exact number of each cell that has one. */
    rows(name, part = "tbody") {
        return this.page.locator(`table[aria-label="${name}"] ${part} tr`).evaluateAll((rows) => rows.map(
            (row) => Object.fromEntries([...row.cells].map((cell) => {
                const data = cell.querySelector("data");
                return [cell.dataset.column, data ? Number(data.value) : cell.textContent];
            }))));
    }

    /** The flame graph's boxes of one kind, from the top down, as [label, value]. */
    boxes(kind) {
        return this.page.locator(`.box.${kind}`).evaluateAll((boxes) => boxes.map(
            (box) => [box.ariaLabel.slice(0, box.ariaLabel.lastIndexOf(", ")), Number(box.dataset.value)]));
    }

    async clickBox(label, options) {
        await this.page.locator(`.box[aria-label^="${label}"]`).first().click(options);
        await this.settled();
    }

    /** Between two shares of the timeline's width. */
    async drag(from, to) {
        const { x, y, width } = await this.page.locator("#plot").boundingBox();
        await this.page.mouse.move(x + from * width, y + 80);
        await this.page.mouse.down();
        await this.page.mouse.move(x + to * width, y + 80, { steps: 2 });
        await this.page.mouse.up();
    }
}

/** Every case also fails on a console message, a dialog, or a request that is not the page's own. */
async function visit(traceName, mode, body) {
    const page = idlePages.pop() ?? await context.newPage();
    const viewer = new Viewer(page, given.traces[traceName], mode);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => viewer.excused.test(message.text()) || faults.push(message.text()));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on("request", (request) => {
        const url = request.url().split("#")[0];
        const own = url === viewer.url || /^(data|blob):/.test(url)
            || (mode === "served" && url.startsWith(viewer.url));
        if (!own && !viewer.excused.test(url)) faults.push(`a request for ${url}`);
    });
    try {
        await viewer.open();
        await body(viewer);
    } catch (error) {
        faults.push(error.stack);
    }
    if (faults.length) {
        await page.close();
        assert.fail(faults.join("\n"));
    }
    for (const event of ["pageerror", "console", "dialog", "request"]) page.removeAllListeners(event);
    await page.goto("about:blank");
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize(VIEWPORT);
    idlePages.push(page);
}

export function served(name, trace, body) {
    test(`${name} (served)`, () => visit(trace, "served", body));
}

export function file(name, trace, body) {
    test(`${name} (file)`, () => visit(trace, "file", body));
}

export function both(name, trace, body) {
    served(name, trace, body);
    file(name, trace, body);
}

export const TABS = ["Findings", "Flame graph", "Changes", "Functions", "Call sites", "Hot paths", "Short-lived",
    "Sizes", "Phases", "Owners", "Threads", "Types", "Holders", "Resident"];

/** The sum of a figure over the call sites of a report that pass a test of their function names. */
export function sumOf({ sites }, key, wanted = () => true) {
    return sites.filter(({ frames }) => wanted(frames.map((frame) => frame.function)))
        .reduce((sum, site) => sum + site[key], 0);
}

export const FIGURES = ["allocations", "allocated_bytes", "bytes_at_peak", "unfreed_bytes"];

export function sorted(rows, keys) {
    return rows.map((row) => keys.map((key) => row[key]).join(" ")).sort();
}

export function pick(object, ...keys) {
    return Object.fromEntries(keys.map((key) => [key, object[key]]));
}
