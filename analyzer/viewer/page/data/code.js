/* The types of what the analyzer says of frames and stacks; see analyzer/viewer/code_document.c. */

/**
 * @typedef {object} Frame
 * @property {string} function
 * @property {string} [short_name]
 * @property {string} [bare_name]
 * @property {true} [nameless]
 * @property {string} [home] What tells the function from others of its name; see model/namesakes.h.
 * @property {number} role An enum code_role.
 * @property {true} [folded] It is left out of a stack that folds.
 * @property {string | null} place
 * @property {string} file
 * @property {number} line
 * @property {string} module
 */

/**
 * A node of the trie, and the frame that names it. That index counts folded frames, but not hidden ones.
 * @typedef {{stack: number, user_frame: number}} Stack
 * @typedef {{stack: number[], user_frame: number[]} & Record<string, number[]>} SiteColumns The rest are figures.
 */

/**
 * @typedef {object} Code
 * @property {Frame[]} locations
 * @property {number[][]} frames The locations of each machine frame, the innermost first.
 * @property {{parent: number[], frame: number[], folds: number[]}} stacks A trie, from the outermost frame inwards.
 *     `folds` is empty if no stack has Python's frames.
 * @property {string} truncated_stack
 */

export {};
