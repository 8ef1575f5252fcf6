// Pages are whole without this. It adds an index of reports, buttons that open all folds, and a
// survey's sorting, searching and paging. It never parses text as markup.
"use strict";

const PAGE_SIZE = 100;

function create(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function addIndex(reports) {
  const items = reports.map((report, index) => {
    report.id = `report-${index + 1}`;
    const link = create("a", { href: `#${report.id}` }, report.querySelector("h1").textContent);
    return create("li", {}, report.querySelector(".badge").cloneNode(true), " ", link);
  });
  const heading = create("h2", {}, counted(reports.length, "report"));
  reports[0].before(create("nav", {}, heading, create("ol", { className: "card" }, ...items)));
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

// One <tbody> of the table. Its link, which works without a script, becomes a button.
class Problem {
  #words;

  constructor(body) {
    const link = body.querySelector(".title a");
    const { count, first, last, status } = body.dataset;
    this.body = body;
    this.keys = {
      count: Number(count),
      title: link.textContent.toLowerCase(),
      first: Date.parse(first),
      last: Date.parse(last),
      status: Number(status),
    };
    this.button = create("button", { ariaExpanded: "false" }, link.textContent);
    this.button.addEventListener("click", () => this.setOpen(!body.classList.contains("open")));
    link.replaceWith(this.button);
  }

  setOpen(open) {
    this.body.classList.toggle("open", open);
    this.button.ariaExpanded = open;
  }

  // The titles of related problems do not count.
  mentions(word) {
    this.#words ??= [...this.body.querySelectorAll(".title, .reasons, .frames, .facts p")]
      .filter((part) => !part.querySelector("a"))
      .map((part) => part.textContent.toLowerCase())
      .join("\n");
    return this.#words.includes(word);
  }
}

// Only the first pages of the matching problems are in the document, so thousands stay quick.
class Survey {
  static FIRST_DIRECTIONS = { count: -1, title: 1, first: -1, last: -1, status: 1 };

  constructor(article) {
    this.table = article.querySelector("table");
    this.search = article.querySelector("input");
    this.status = article.querySelector("select") ?? create("select");
    this.tally = article.querySelector("output");
    this.more = article.querySelector(".more");
    this.problems = [...this.table.tBodies].map((body) => new Problem(body));
    this.headers = [...this.table.tHead.querySelectorAll("th")];

    for (const header of this.headers) this.makeSortable(header);
    this.search.addEventListener("input", () => this.filter());
    this.status.addEventListener("change", () => this.filter());
    this.more.addEventListener("click", () => this.showMore());
    addEventListener("keydown", (event) => this.takeShortcut(event));
    addEventListener("hashchange", () => this.reveal(location.hash));
    this.table.addEventListener("click", (event) => this.reveal(event.target.hash));

    article.querySelector(".controls").hidden = false;
    // The problems come by status where there is a baseline, and by count within that.
    this.sort(this.headers.find((header) => header.className === "status") ?? this.headers[0]);
    this.table.classList.add("ready");
    this.reveal(location.hash);
  }

  makeSortable(header) {
    if (!(header.className in Survey.FIRST_DIRECTIONS)) return;
    const button = create("button", {}, header.textContent);
    button.addEventListener("click", () => this.sort(header));
    header.replaceChildren(button);
  }

  takeShortcut(event) {
    if (event.key !== "/" || event.target === this.search) return;
    event.preventDefault();
    this.search.focus();
  }

  // A second press turns the order round. Unknown times come last either way.
  sort(header) {
    const key = header.className;
    this.direction = header.ariaSort ? -this.direction : Survey.FIRST_DIRECTIONS[key];
    for (const other of this.headers) other.ariaSort = null;
    header.ariaSort = this.direction > 0 ? "ascending" : "descending";
    const compare = (a, b) =>
      Number.isNaN(a) - Number.isNaN(b) || this.direction * ((a > b) - (a < b));
    this.sorted = [...this.problems].sort((a, b) => compare(a.keys[key], b.keys[key]));
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().match(/\S+/g) ?? [];
    const status = Number(this.status.value);
    this.matching = this.sorted.filter(
      (problem) =>
        (!status || problem.keys.status === status) &&
        words.every((word) => problem.mentions(word)),
    );
    this.show(this.matching.slice(0, PAGE_SIZE));
  }

  show(problems) {
    const all = counted(this.problems.length, "problem");
    const matches = this.matching.length;
    this.shown = problems;
    for (const body of [...this.table.tBodies]) body.remove(); // the head may have the focus
    this.table.append(...problems.map((problem) => problem.body));
    this.tally.value =
      matches < this.problems.length ? `${matches.toLocaleString("en")} of ${all}` : all;
    this.more.hidden = problems.length >= matches;
  }

  showMore() {
    const shown = new Set(this.shown);
    const next = this.matching.findIndex((problem) => !shown.has(problem));
    this.show(this.matching.slice(0, next + PAGE_SIZE));
    this.matching[next].button.focus();
  }

  // Opens the problem that a link names, even one that a search or the paging has hidden.
  reveal(hash) {
    const problem = hash && this.problems.find(({ body }) => `#${body.id}` === hash);
    if (!problem) return;
    if (!this.matching.includes(problem)) {
      this.search.value = this.status.value = "";
      this.filter();
    }
    if (!this.shown.includes(problem)) this.show([...this.shown, problem]);
    problem.setOpen(true);
    problem.body.scrollIntoView();
    setTimeout(() => problem.button.focus()); // after the browser has followed the link
  }
}

document.documentElement.classList.add("scripted");
addEventListener("DOMContentLoaded", () => {
  const reports = [...document.querySelectorAll(".report")];
  const survey = document.querySelector(".survey");
  if (reports.length > 1) addIndex(reports);
  document.querySelectorAll(".stack, .tree").forEach(addUnfoldButton);
  if (survey) new Survey(survey);
  document.title = document.querySelector("nav h2, h1")?.textContent ?? document.title;
});
