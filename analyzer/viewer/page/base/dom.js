/* Makes elements. Strings become text nodes and attribute values, and are never parsed as markup. */

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | null | undefined>} Attributes
 */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children Those that are false or null are left out.
 */
export function fill(element, children) {
    element.replaceChildren();
    for (const child of children) if (child) element.append(child);
    return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function make(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        if (value !== false && value !== null && value !== undefined)
            element.setAttribute(name, value === true ? "" : String(value));
    return fill(element, children.flat());
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function html(tag, attributes = {}, ...children) {
    return make(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
    return make(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id Of an element of body.html. */
export function part(id) {
    const element = document.getElementById(id);
    if (!element) throw new Error(`the page has no #${id}`);
    return element;
}

/**
 * @param {Child | Child[]} label
 * @param {() => void} action
 * @param {Attributes} [attributes]
 */
export function button(label, action, attributes = {}) {
    const element = html("button", { type: "button", ...attributes }, label);
    element.addEventListener("click", action);
    return element;
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} action
 */
export function choice(label, options, chosen, action) {
    const select = html("select", { "data-key": label },
        options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)));
    select.addEventListener("change", () => action(select.value));
    return html("label", { class: "choice" }, html("span", {}, label), select);
}

/** @param {...(Child | Child[])} children */
export function note(...children) {
    return html("p", { class: "note" }, ...children);
}

/** @param {...(Child | Child[])} children */
export function emptyState(...children) {
    return html("div", { class: "empty" }, ...children);
}

/**
 * Redraws, and gives the focus and the caret to the element with the `data-key` of the one that had
 * them. If there is none, the focus stays in the same region, and does not fall back to the top of
 * the page.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
    const before = document.activeElement;
    const key = before?.getAttribute("data-key");
    const region = before?.closest("[data-region]");
    redraw();
    if (!(region instanceof HTMLElement) || document.activeElement !== document.body) return;
    const same = key && region.querySelector(`[data-key="${CSS.escape(key)}"]:not(:disabled)`);
    (same instanceof HTMLElement ? same : region).focus({ preventScroll: true });
    if (before instanceof HTMLInputElement && same instanceof HTMLInputElement && before.selectionStart !== null)
        same.setSelectionRange(before.selectionStart, before.selectionEnd);
}

/**
 * @param {Child[]} content
 * @param {number} x In the viewport.
 * @param {number} y
 */
export function showTip(content, x, y) {
    const GAP = 14;
    const tip = fill(part("tip"), content);
    tip.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = tip;
    const { clientWidth, clientHeight } = document.documentElement;
    tip.style.left = `${Math.max(0, x + GAP + width < clientWidth ? x + GAP : x - GAP - width)}px`;
    tip.style.top = `${Math.max(0, y + GAP + height < clientHeight ? y + GAP : y - GAP - height)}px`;
}

export function hideTip() {
    part("tip").hidden = true;
}

/**
 * Gives text that is cut short a tooltip with the whole of it, unless it has one. Call it as the pointer arrives.
 * @param {EventTarget | null} target
 */
export function titleIfCut(target) {
    if (!(target instanceof HTMLElement)) return;
    for (let box = /** @type {HTMLElement | null} */ (target); box; box = box.parentElement) {
        if (getComputedStyle(box).textOverflow !== "ellipsis" || box.scrollWidth <= box.clientWidth) continue;
        const whole = box.innerText.trim();
        const title = target.closest("[title]")?.getAttribute("title") ?? "";
        if (!title.includes(target.innerText.trim())) target.title = `${whole}\n${title}`.trim();
        return;
    }
}
