"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const dialog = document.querySelector("dialog");

// Search: every word must be in an item's text, or be one of its `is:` terms.

const items = all("[data-find]").map((element) => ({ element, text: null }));

function matches(item, word) {
  if (word.startsWith("is:")) return item.element.dataset.find.split(" ").includes(word);
  item.text ??= item.element.textContent.toLowerCase();
  return item.text.includes(word);
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const searching = words.length > 0;
  for (const item of items) item.element.hidden = !words.every((word) => matches(item, word));
  for (const group of all("[data-group]")) {
    group.hidden = searching && !group.querySelector("[data-find]:not([hidden])");
  }
  const found = items.filter((item) => !item.element.hidden).length;
  const tally = found === 1 ? "1 match" : `${found || "No"} matches`;
  document.getElementById("found").textContent = searching ? `${tally}. Escape shows everything.` : "";
  document.body.classList.toggle("searching", searching);
  if (searching) scrollTo(0, 0);
}

function searchFor(text) {
  search.value = text;
  filter();
}

search.addEventListener("input", filter);

// Links: an exchange opens beside what cites it, so that the reader keeps their place.

function peek(exchange) {
  const copy = exchange.cloneNode(true);
  copy.removeAttribute("id");
  copy.hidden = false;
  copy.open = true;
  document.getElementById("peek").replaceChildren(copy);
  dialog.showModal();
}

function reveal(target) {
  dialog.close();
  if (target.closest("[hidden]")) searchFor("");
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
}

function revealLinked() {
  const target = document.getElementById(location.hash.slice(1));
  if (target) reveal(target);
}

document.addEventListener("click", (event) => {
  const query = event.target.closest("[data-search]")?.dataset.search;
  if (query) {
    searchFor(query);
    search.focus();
  }
  if (event.target.matches("button.more")) {
    event.target.nextElementSibling.hidden = false;
    event.target.remove();
    return;
  }
  if (event.target === dialog || event.target.id === "close") dialog.close();
  const id = event.target.closest("a")?.getAttribute("href").slice(1);
  if (id?.startsWith("exchange-")) {
    event.preventDefault();
    peek(document.getElementById(id));
  } else if (id) {
    reveal(document.getElementById(id));
  }
});

addEventListener("hashchange", revealLinked);
revealLinked();

// Keys

function moveFocus(step) {
  const rows = all("main summary").filter((row) => !row.closest("[hidden]"));
  const current = rows.indexOf(document.activeElement.closest("details")?.firstElementChild);
  const firstInView = () => rows.find((row) => row.getBoundingClientRect().top >= 0);
  (current < 0 ? firstInView() : rows[current + step])?.focus();
}

const KEYS = { "/": () => search.select(), j: () => moveFocus(1), k: () => moveFocus(-1) };

document.addEventListener("keydown", (event) => {
  if (dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = event.target === search ? { Enter: () => moveFocus(1) }[event.key] : KEYS[event.key];
  if (event.key === "Escape") {
    searchFor("");
  } else if (action) {
    event.preventDefault();
    action();
  }
});

// Theme

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

document.getElementById("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
  root.dataset.theme = isDark ? "light" : "dark";
});

// Diagram: a type's own lines stand out while it is pointed at.

function highlight(link) {
  for (const edge of all(".edge")) edge.classList.toggle("lit", edge.dataset.ends.split(" ").includes(link));
}

for (const box of all(".box")) {
  for (const type of ["pointerenter", "focus"]) {
    box.addEventListener(type, () => highlight(box.getAttribute("href")));
  }
  for (const type of ["pointerleave", "blur"]) box.addEventListener(type, () => highlight(null));
}
