// Allocates buffers of unlike sizes along several paths, and prints each one's size and stack.
/* global Buffer, console, setImmediate */
Error.stackTraceLimit = 100;
Error.prepareStackTrace = (_, frames) => frames
    .filter((frame) => frame.getFileName() === import.meta.url)
    .map((frame) => [frame.getFunctionName(), frame.getEnclosingLineNumber()]);

const kept = [];
const stacks = {};

function makeBuffer(size) {
    stacks[size] = new Error().stack;
    kept.push(Buffer.allocUnsafeSlow(size));
}

function descend(depth, size) {
    return depth ? descend(depth - 1, size) + 1 : makeBuffer(size);
}

class Cache {
    fill(size) {
        [size].forEach(function each(item) { makeBuffer(item); });
    }
}

function hot(size) {
    if (size) makeBuffer(size);
}

async function later(size) {
    await null;
    makeBuffer(size);
}

descend(7, 1000001);
new Cache().fill(1000002);
hot(1000003);
for (let i = 0; i < 100000; i++) hot(0);
hot(1000004);
later(1000005);
setImmediate(function last() {
    makeBuffer(1000006);
    console.log(JSON.stringify(stacks));
});
