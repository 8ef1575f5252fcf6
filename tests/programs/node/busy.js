// Usage: busy.js stops|samples. Works for ever, and prints its own stack at random points.
// With "stops" it waits for a line after each; with "samples" it says "ready" after enough.
"use strict";
const fs = require("fs");

const stopping = process.argv[2] === "stops";
const SAMPLES = 300;
let countdown = 3e5;
let printed = 0;
Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (_, sites) => sites;

function report() {
  const own = new Error().stack.filter((site) => site.getFileName() === __filename);
  const calls = own.map((site) => [site.getFunctionName() ?? "<anonymous>", site.getLineNumber()]);
  fs.writeSync(1, JSON.stringify(calls) + "\n");
  if (stopping) fs.readSync(0, Buffer.alloc(1));
  else if (++printed === SAMPLES) fs.writeSync(1, "ready\n");
}

// It is called through an array, so that no compiler takes the call for one that never happens.
const actions = [() => 0, () => 1, () => 2, () => 3, () => 4, report];

function probe() {
  const due = --countdown < 0 && printed < SAMPLES;
  if (due) countdown = 1 + Math.floor(Math.random() * 3000);
  return actions[due ? 5 : (countdown & 3) + (countdown & 4 ? 1 : 0)]();
}

function größe(value) {
  probe();
  return value & 7;
}

function descend(depth) {
  if (depth === 0)
    return größe(depth);
  return 1 +
    descend(depth - 1);
}

class Basket {
  constructor(count) {
    this.count = größe(count);
  }

  total() {
    let sum = 0;
    for (let i = 0; i < 3; i++)
      sum += descend(i);
    return sum + größe(this.count);
  }
}

function visit(item) {
  return new Basket(item).total();
}

function round() {
  [1, 2, 3].forEach(visit);
  try {
    größe(1);
  } finally {
    größe(2);
  }
}

function main() {
  for (;;) round();
}

main();
