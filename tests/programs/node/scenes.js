// Usage: scenes.js SCENE. The addon lies in the working directory.
"use strict";
const fs = require("fs");
const { Worker, isMainThread } = require("worker_threads");

const addon = () => require(`${process.cwd()}/addon.node`);
const ready = () => fs.writeSync(1, "ready\n");
const serve = (then) => require("net").createServer().listen(0, "127.0.0.1", then);
const kept = [];

function inner() {
  addon().crash(); // inner
}

function outer() {
  addon().callBack(inner); // outer
}

function hoard() {
  kept.push(new Array(50000).fill(0)); // hoard
}

function validate(address) {
  return /^(\w+\s?)+$/.test(address); // validate
}

const scenes = {
  crash() {
    outer();
  },
  worker() {
    if (isMainThread) new Worker(__filename, { argv: ["worker"] });
    else outer();
  },
  hoard() {
    for (;;) hoard();
  },
  abort() {
    process.abort();
  },
  blocked() {
    serve(function load() {
      ready();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    });
  },
  idle() {
    serve(ready);
  },
  regexp() {
    validate("short");
    ready();
    validate("a".repeat(80) + "!");
  },
};

scenes[process.argv[2]]();
