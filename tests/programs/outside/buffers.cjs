// Holds or drops a payload at each line of its input. Run it with --expose-gc.
const held = {};
// In parts, so that the script's own text is no hit.
const letters = () => [..."ZEBRAFISH"].map((letter) => letter.charCodeAt(0) | 32);

const orders = {
  buffer() {
    held.buffer = Buffer.alloc(1 << 20);
    letters().forEach((code, index) => (held.buffer[index] = code));
    return held.buffer.length;
  },
  string() {
    // The euro sign makes V8 keep two bytes for each character.
    held.string = String.fromCharCode(0x20ac, ...letters());
    return held.string.length;
  },
  collect() {
    delete held.buffer;
    // Buffers are freed in the background, and a collection first finishes the one before.
    gc();
    gc();
    return process.memoryUsage().arrayBuffers < 1 << 20;
  },
  signal() {
    return new Promise((resolve) => {
      process.once("SIGUSR1", resolve);
      process.kill(process.pid, "SIGUSR1");
    });
  },
};

require("readline")
  .createInterface({ input: process.stdin })
  .on("line", async (order) => console.log(String(await orders[order]())));
