/* The types of what the analyzer says of frames and stacks; see analyzer/viewer/code_document.c. */

/**
 * @typedef {{function: string, short_name?: string, bare_name?: string, nameless?: true, role: number,
 *     place: string | null, file: string, module: string}} Frame Its role is an enum code_role.
 * @typedef {{stack: number, user_frame: number}} Stack A node of the trie, and the frame that names it.
 */

/**
 * @typedef {object} Code
 * @property {Frame[]} locations
 * @property {number[][]} frames The locations of each machine frame, the innermost first.
 * @property {{parent: number[], frame: number[]}} stacks A trie, from the outermost frame inwards.
 * @property {string} truncated_stack
 */

export {};
