/* CommonJS, since only `require` looks in NODE_PATH, and the tools are in the build folder. */
const js = require("@eslint/js");
const globals = require("globals");

const PARSES_MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc",
    "createContextualFragment", "parseFromString", "write", "writeln"];

module.exports = [
    js.configs.recommended,
    {
        linterOptions: { reportUnusedDisableDirectives: "error" },
        rules: {
            "eqeqeq": "error",
            "max-len": ["error", 120],
            "no-eval": "error",
            "no-implied-eval": "error",
            "no-new-func": "error",
            "no-var": "error",
            "prefer-const": "error",
            "semi": "error",
        },
    },
    {
        files: ["analyzer/viewer/page/**/*.js"],
        languageOptions: { globals: globals.browser },
        rules: {
            "no-console": "error",
            "no-restricted-imports": ["error", { patterns: [
                { regex: "^(?!heapsake/)", message: "The import map knows only heapsake/FOLDER/NAME.js." },
            ] }],
            "no-restricted-properties": ["error", ...PARSES_MARKUP.map(
                (property) => ({ property, message: "Names from a trace must stay text." }))],
        },
    },
    { files: ["**/*.cjs", "tests/browser/*.js"], languageOptions: { globals: globals.node } },
    { files: ["tests/programs/**/*.cjs"], languageOptions: { globals: { gc: "readonly" } } },
    // Functions that Playwright sends to the page.
    { files: ["tests/browser/*.js"], languageOptions: { globals: { document: "readonly" } } },
];
