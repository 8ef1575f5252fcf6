// Pages are whole without their scripts, which add searching, sorting and an index, and never parse
// text as markup. This one has what reports.js and survey.js share; the build joins the three.
/* exported create, counted, tallied, wordsOf, textOf */
"use strict";

function create(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// "3 of 209 problems"
function tallied(matches, count, noun) {
  return (matches < count ? `${matches.toLocaleString("en")} of ` : "") + counted(count, noun);
}

function wordsOf(input) {
  return input.value.toLowerCase().match(/\S+/g) ?? [];
}

// What a search looks at in these elements.
function textOf(elements) {
  return [...elements].map((element) => element.textContent.toLowerCase()).join("\n");
}

// "/" goes to the first search box that has not been scrolled past.
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.type === "search") return;
  const boxes = [...document.querySelectorAll("input[type=search]")];
  const isAhead = (box) => box.closest("section, nav, article").getBoundingClientRect().bottom > 0;
  const box = boxes.find(isAhead) ?? boxes.at(-1);
  if (!box) return;
  event.preventDefault();
  box.focus();
  box.select();
});

document.documentElement.classList.add("scripted");
