// For a page of reports: an index, buttons that open all folds, and a search of the threads.
/* global create, counted, tallied, wordsOf, textOf */

const FEWEST_SEARCHED = 8;
const MOST_OPENED_BY_A_SEARCH = 20;

// `filter` gets the words, and returns what to say of the result.
function createSearch(placeholder, filter) {
  const input = create("input", { type: "search", ariaLabel: placeholder, placeholder });
  const tally = create("output");
  input.autocomplete = "off";
  input.addEventListener("input", () => (tally.value = filter(wordsOf(input))));
  return create("div", { className: "controls", role: "search" }, input, tally);
}

// Reports of one problem have one title, so an entry also says who, where and when.
function createIndexEntry(report) {
  const [badge, subject] = report.querySelector(".subject").children;
  return create(
    "li",
    {},
    badge.cloneNode(true),
    create("a", { href: `#${report.id}` }, report.querySelector("h1").textContent),
    create("p", {}, subject.textContent),
    report.querySelector(".origin").cloneNode(true),
  );
}

function addIndex(reports) {
  reports.forEach((report, index) => {
    report.id = `report-${index + 1}`;
    const position = `Report ${index + 1} of ${reports.length}`;
    report.prepend(create("a", { className: "position", href: "#index" }, position));
  });
  const entries = reports.map(createIndexEntry);
  entries.forEach((entry, index) => (entry.dataset.number = index + 1));

  let texts;
  const filter = (words) => {
    texts ??= reports.map((report) => textOf([report]));
    entries.forEach((entry, index) => {
      entry.hidden = !words.every((word) => texts[index].includes(word));
    });
    return tallied(entries.filter((entry) => !entry.hidden).length, entries.length, "report");
  };
  const index = create("nav", { id: "index" }, create("h2", {}, counted(reports.length, "report")));
  if (reports.length >= FEWEST_SEARCHED) index.append(createSearch("Search the reports", filter));
  index.append(create("ol", { className: "card" }, ...entries));
  reports[0].before(index);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

function addUnfoldButton(section) {
  const folds = [...section.querySelectorAll(".fold, .branch:not([open])")];
  if (folds.length === 0) return;
  const button = create("button", { className: "unfold" }, "Unfold all");
  const anyShut = () => folds.some((fold) => !fold.open);
  button.addEventListener("click", () => {
    const open = anyShut();
    for (const fold of folds) fold.open = open;
  });
  const relabel = () => (button.textContent = anyShut() ? "Unfold all" : "Fold all");
  section.addEventListener("toggle", relabel, { capture: true });
  section.querySelector("h2").after(button);
}

// One <details> of the tree of threads. A thread matches if each word is on the way to it.
class Branch {
  constructor(details) {
    const parts = (selector) => details.querySelectorAll(`:scope > ${selector}`);
    this.details = details;
    this.count = Number(details.dataset.count);
    this.branches = [...parts(".fork > li > .branch")].map((child) => new Branch(child));
    this.members = [...parts(":is(.members, .roll) li")].map((item) => [item, textOf([item])]);
    this.folds = [...parts(".frames .fold")];
    this.roll = parts(".roll")[0];
    // The title of several threads names the first few, which says nothing of the others.
    this.text = textOf(parts(this.count === 1 ? ":not(.fork)" : ":is(.frames, .locks)"));
  }

  *leaves() {
    if (this.count > 0) yield this;
    for (const branch of this.branches) yield* branch.leaves();
  }

  // Hides what does not match, and returns how many threads do.
  filter(words) {
    const rest = words.filter((word) => !this.text.includes(word));
    let named = 0;
    for (const [item, text] of this.members) {
      const matches = rest.every((word) => text.includes(word));
      if (item.hidden === matches) item.hidden = !matches;
      named += matches;
    }
    this.byName = rest.length > 0 && named > 0;
    this.matches = rest.length > 0 ? named : this.count;
    for (const branch of this.branches) this.matches += branch.filter(rest);
    this.details.parentElement.hidden = this.matches === 0;
    return this.matches;
  }

  // Opens the way to what the words were found in; with no words, shuts it again.
  reveal(words, openLeaves) {
    this.details.open = this.branches.length > 0 || openLeaves;
    if (this.roll) this.roll.open = this.byName;
    for (const fold of this.folds) {
      fold.open = words.some((word) => textOf([fold.lastElementChild]).includes(word));
    }
    for (const branch of this.branches) if (branch.matches > 0) branch.reveal(words, openLeaves);
  }
}

function addThreadSearch(section) {
  const counts = [...section.querySelectorAll(".branch")].map(({ dataset }) => dataset.count);
  const total = counts.reduce((sum, count) => sum + Number(count), 0);
  if (total < FEWEST_SEARCHED) return;

  let root;
  const filter = (words) => {
    root ??= [...section.querySelectorAll(".card > .fork > li > *")].map((top) => new Branch(top));
    const matches = root.reduce((sum, branch) => sum + branch.filter(words), 0);
    const leaves = root.flatMap((branch) => [...branch.leaves()]);
    const few = leaves.filter((leaf) => leaf.matches > 0).length <= MOST_OPENED_BY_A_SEARCH;
    for (const branch of root) branch.reveal(words, few && words.length > 0);
    if (words.length === 0) return "";
    const unnamed = leaves
      .filter((leaf) => leaf.roll && leaf.matches < leaf.count)
      .reduce((sum, leaf) => sum + leaf.count - leaf.members.length, 0);
    const caveat = unnamed > 0 ? `; ${counted(unnamed, "name")} not listed` : "";
    return `${matches.toLocaleString("en")} of ${total.toLocaleString("en")}${caveat}`;
  };
  const search = createSearch("Search names, functions, locks, arguments", filter);
  section.querySelector(".card").before(search);
}

// Paper has no way to open a thread.
function openThreadsForPrinting() {
  const shut = [...document.querySelectorAll(".branch:not([open])")];
  for (const branch of shut) branch.open = true;
  addEventListener("afterprint", () => shut.forEach((branch) => (branch.open = false)), {
    once: true,
  });
}

addEventListener("DOMContentLoaded", () => {
  const reports = [...document.querySelectorAll(".report")];
  if (reports.length > 1) addIndex(reports);
  document.querySelectorAll(".stack, .tree").forEach(addUnfoldButton);
  document.querySelectorAll(".threads").forEach(addThreadSearch);
  addEventListener("beforeprint", openThreadsForPrinting);
  document.title = document.querySelector("nav h2, h1")?.textContent ?? document.title;
});
