// Usage: caller.js CASE. Calls the addon node_mistakes.node as each case says.
/* global WebAssembly */
const mistakes = require(`${process.cwd()}/node_mistakes.node`);

// A module whose function reads at the address that it is given, from a memory of one page.
const READER = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 127, 1, 127, 3, 2, 1, 0, 5, 3, 1, 0, 1, 7, 8, 1, 4,
  114, 101, 97, 100, 0, 0, 10, 9, 1, 7, 0, 32, 0, 40, 2, 0, 11,
];

function readOutOfBounds() {
  const reader = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(READER)));
  try {
    reader.exports.read(1 << 20);
  } catch {
    // That is an exception like any other.
  }
}

const cases = {
  staleHandle() {
    mistakes.keepGlobal();
    mistakes.useKept();
  },
  replacedHandler() {
    mistakes.takeSignals();
    readOutOfBounds();
  },
  noHandler() {
    mistakes.resetSignals();
    readOutOfBounds();
  },
};
(cases[process.argv[2]] ?? mistakes[process.argv[2]])();
