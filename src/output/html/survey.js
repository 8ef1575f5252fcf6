// For a table of problems: sorting, searching and paging. The address names the problem that was
// opened last, and each entry of the browser's history has its own search, status and order.
/* global create, tallied, wordsOf, textOf */

const PAGE_SIZE = 100;
const MOST_MATCHES_QUOTED = 3;

// One <tbody> of the table. Its link, which works without a script, becomes a button.
class Problem {
  #text;

  constructor(body, onToggle) {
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
    this.button.addEventListener("click", () => onToggle(this));
    link.replaceWith(this.button);
  }

  get open() {
    return this.body.classList.contains("open");
  }

  set open(open) {
    this.body.classList.toggle("open", open);
    this.button.ariaExpanded = open;
  }

  get aliases() {
    return this.body.dataset.aliases.match(/\S+/g) ?? [];
  }

  // The titles of related problems do not count.
  mentions(word) {
    const parts = ".title, .reasons, .frames, .files, dd:not(.related), .keywords";
    this.#text ??= `${textOf(this.body.querySelectorAll(parts))}\n${this.body.dataset.aliases}`;
    return this.#text.includes(word);
  }

  // Where the line does not show why it matches, quotes the reports or the names that do.
  quote(words) {
    this.quotation?.remove();
    const title = this.body.querySelector(".title");
    const unseen = words.filter((word) => !textOf([title]).includes(word));
    if (unseen.length === 0) return;
    const lines = [...this.body.querySelectorAll(".listing, .keywords")]
      .flatMap((list) => list.textContent.split("\n"))
      .filter((line) => unseen.some((word) => line.toLowerCase().includes(word)));
    const quoted = lines.slice(0, MOST_MATCHES_QUOTED);
    if (lines.length > quoted.length) quoted.push(`and ${lines.length - quoted.length} more`);
    const items = quoted.map((line) => create("li", {}, line));
    this.quotation = title.appendChild(create("ul", { className: "matches" }, ...items));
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
    this.headers = [...this.table.tHead.querySelectorAll("th")];
    this.problems = [...this.table.tBodies].map(
      (body) => new Problem(body, (problem) => this.toggle(problem)),
    );

    for (const header of this.headers) this.makeSortable(header);
    this.search.addEventListener("input", () => this.update());
    this.status.addEventListener("change", () => this.update());
    this.more.addEventListener("click", () => this.showMore());
    this.table.addEventListener("click", (event) => this.follow(event));
    addEventListener("popstate", () => this.restore());
    addEventListener("beforeprint", () => this.draw(this.matching));
    addEventListener("afterprint", () => this.draw(this.shown));

    article.querySelector(".controls").hidden = false;
    this.table.classList.add("ready");
    this.restore();
  }

  makeSortable(header) {
    const key = header.className;
    if (!(key in Survey.FIRST_DIRECTIONS)) return;
    const button = create("button", {}, header.textContent);
    button.addEventListener("click", () => {
      const again = key === this.order?.key;
      this.order = { key, direction: again ? -this.order.direction : Survey.FIRST_DIRECTIONS[key] };
      this.update();
    });
    header.replaceChildren(button);
  }

  get state() {
    return { search: this.search.value, status: this.status.value, order: this.order };
  }

  // Shows what the address and this entry of the history say.
  restore() {
    // The problems come by status where there is a baseline, and by count within that.
    const key = this.status.length > 0 ? "status" : "count";
    const { search = "", status = "", order } = history.state ?? {};
    this.search.value = search;
    this.status.value = status;
    this.order = order ?? { key, direction: Survey.FIRST_DIRECTIONS[key] };
    this.filter();

    if (this.addressed) this.addressed.open = false;
    this.addressed = this.find(location.hash);
    if (this.addressed) this.reveal(this.addressed);
    else if (location.hash.startsWith("#problem-")) {
      this.tally.value = "The linked problem is not on this page";
    }
  }

  // A problem that a search hides leaves the address, or a reload would undo the search.
  update() {
    this.filter();
    if (!this.matching.includes(this.addressed)) this.addressed = undefined;
    this.remember();
  }

  remember() {
    history.replaceState(this.state, "", this.addressed ? location.href : this.plainAddress);
  }

  get plainAddress() {
    return location.href.split("#")[0];
  }

  // Unknown times come last in either direction.
  sorted() {
    const { key, direction } = this.order;
    const name = direction > 0 ? "ascending" : "descending";
    for (const header of this.headers) header.ariaSort = header.className === key ? name : null;
    const compare = (a, b) => Number.isNaN(a) - Number.isNaN(b) || direction * ((a > b) - (a < b));
    return [...this.problems].sort((a, b) => compare(a.keys[key], b.keys[key]));
  }

  filter() {
    const words = wordsOf(this.search);
    const status = Number(this.status.value);
    this.matching = this.sorted().filter(
      (problem) =>
        (!status || problem.keys.status === status) &&
        words.every((word) => problem.mentions(word)),
    );
    this.tally.value = tallied(this.matching.length, this.problems.length, "problem");
    this.show(this.matching.slice(0, PAGE_SIZE));
  }

  show(problems) {
    this.shown = problems;
    this.more.hidden = problems.length >= this.matching.length;
    this.draw(problems);
  }

  draw(problems) {
    const words = wordsOf(this.search);
    for (const body of [...this.table.tBodies]) body.remove(); // the head may have the focus
    for (const problem of problems) {
      problem.quote(words);
      this.table.append(problem.body);
    }
  }

  showMore() {
    const shown = new Set(this.shown);
    const next = this.matching.findIndex((problem) => !shown.has(problem));
    this.show(this.matching.slice(0, next + PAGE_SIZE));
    this.matching[next].button.focus();
  }

  // Any fingerprint leads to its problem; one of the baseline's only if no problem has it now.
  find(hash) {
    if (!hash.startsWith("#problem-")) return undefined;
    const selector = `#${CSS.escape(hash.slice(1))}`;
    return (
      this.problems.find(({ body }) => body.matches(selector) || body.querySelector(selector)) ??
      this.problems.find(({ aliases }) => aliases.includes(hash.slice("#problem-".length)))
    );
  }

  visit(problem, hash) {
    this.addressed = problem;
    if (location.hash !== hash) history.pushState(this.state, "", hash);
  }

  toggle(problem) {
    problem.open = !problem.open;
    if (problem.open) {
      this.visit(problem, `#${problem.body.id}`);
    } else if (problem === this.addressed) {
      this.addressed = undefined;
      this.remember();
    }
  }

  follow(event) {
    const problem = this.find(event.target.hash ?? "");
    if (!problem || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    this.visit(problem, event.target.hash);
    this.reveal(problem);
  }

  // Opens a problem, even one that a search or the paging has hidden.
  reveal(problem) {
    if (!this.matching.includes(problem)) {
      this.search.value = this.status.value = "";
      this.update();
    }
    if (!this.shown.includes(problem)) this.show([...this.shown, problem]);
    problem.open = true;
    problem.body.scrollIntoView();
    setTimeout(() => problem.button.focus()); // after the browser has followed the address
  }
}

addEventListener("DOMContentLoaded", () => {
  const article = document.querySelector(".survey");
  if (article) new Survey(article);
});
