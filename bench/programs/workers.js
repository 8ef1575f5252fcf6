// Worker threads that parse and compress what the main thread sends them.
/* eslint-env node */
const { Worker, isMainThread, parentPort } = require("node:worker_threads");
const { gzipSync } = require("node:zlib");

const WORKERS = 4;
const BATCHES = 300;

if (isMainThread) {
    const orders = Array.from({ length: 2000 }, (_, id) => ({ id, name: `order ${id}` }));
    const batch = JSON.stringify(orders);
    for (let i = 0; i < WORKERS; i++) {
        const worker = new Worker(__filename);
        let left = BATCHES;
        worker.on("message", () => (--left ? worker.postMessage(batch) : worker.terminate()));
        worker.postMessage(batch);
    }
} else {
    parentPort.on("message", (batch) => {
        parentPort.postMessage(gzipSync(JSON.stringify(JSON.parse(batch).reverse())).length);
    });
}
