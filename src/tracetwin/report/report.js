"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const dialog = document.querySelector("dialog");

// Search: every word must be in an item's text, or be one of its `is:` terms. A method must be the item's
// own, and a path finds the route that would answer it.

const items = all("[data-find]").map((element) => ({ element, text: null }));
const methods = new Set(items.map((item) => item.element.dataset.method?.toLowerCase()));
const parametersOf = (item) => item.element.dataset.template.split("{").length;

function takes(template, path) {
  const pattern = template
    .replace(/\/$/, "")
    .split(/(\{[^{}]*\})/)
    .map((part, index) => {
      if (index % 2) return part.endsWith("+}") ? ".+" : "[^/]+";
      return part.replace(/[^\w/]/g, "\\$&");
    });
  return new RegExp(`^${pattern.join("")}/?$`, "i").test(path);
}

function routesAt(word, method) {
  const path = word.replace(/^https?:\/\/[^/]*/, "").replace(/[?#].*/, "");
  const routes = items.filter(({ element: { dataset } }) => {
    const hasMethod = !method || dataset.method?.toLowerCase() === method;
    return path.startsWith("/") && dataset.template && hasMethod && takes(dataset.template, path);
  });
  const fewest = Math.min(...routes.map(parametersOf));
  return routes.filter((route) => parametersOf(route) === fewest);
}

function holds(item, word) {
  if (word.startsWith("is:")) return item.element.dataset.find.split(" ").includes(word);
  item.text ??= item.element.textContent.toLowerCase();
  return item.text.includes(word);
}

function matcher(words) {
  const path = words.find((word) => /^(https?:\/)?\//.test(word));
  const method = path && words.find((word) => methods.has(word));
  const routes = path ? routesAt(path, method) : [];
  return (item) => {
    const own = item.element.dataset.method?.toLowerCase();
    if (method && own && own !== method) return false;
    const isExchange = holds(item, "is:exchange");
    if (routes.length && !isExchange && !routes.includes(item)) return false;
    return words.every((word) => (word === path && routes.includes(item)) || holds(item, word));
  };
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const searching = words.length > 0;
  const matches = matcher(words);
  for (const item of items) item.element.hidden = !matches(item);
  for (const group of all("[data-group]")) {
    group.hidden = searching && !group.querySelector("[data-find]:not([hidden])");
  }
  const found = items.filter((item) => !item.element.hidden).length;
  const tally = found === 1 ? "1 match" : `${found || "No"} matches`;
  document.getElementById("found").textContent = searching ? `${tally}. Escape shows everything.` : "";
  document.body.classList.toggle("searching", searching);
}

// Places: each entry of the history holds a search, a scroll position and the open exchange, so Back
// returns to all three. An exchange opens beside what cites it.

history.scrollRestoration = "manual";

const place = () => history.state ?? { query: "", top: 0, exchange: null };
const remember = () => history.replaceState({ ...place(), top: scrollY }, "");

function show({ query, top, exchange }) {
  search.value = query;
  filter();
  scrollTo(0, top);
  if (!exchange) return dialog.close();
  const copy = document.getElementById(exchange).cloneNode(true);
  copy.removeAttribute("id");
  copy.hidden = false;
  copy.open = true;
  document.getElementById("peek").replaceChildren(copy);
  if (!dialog.open) dialog.showModal();
}

function go(change, address) {
  remember();
  history.pushState({ ...place(), exchange: null, ...change }, "", address);
  show(place());
}

function reveal(target) {
  if (target.matches("details")) target.open = true;
  target.scrollIntoView();
  remember();
}

function arrive() {
  const target = !history.state && document.getElementById(location.hash.slice(1));
  show(place());
  if (target) reveal(target);
}

function follow(id) {
  const target = document.getElementById(id);
  if (id.startsWith("exchange-")) return go({ exchange: id });
  go(target.closest("[hidden]") ? { query: "" } : {}, `#${id}`);
  reveal(target);
}

search.addEventListener("input", () => {
  const typed = { query: search.value, top: 0 };
  // One search is one place, however many keys it takes.
  if (!place().query) return go(typed);
  history.replaceState({ ...place(), ...typed }, "");
  show(place());
});

document.addEventListener("click", (event) => {
  const query = event.target.closest("[data-search]")?.dataset.search;
  const link = event.target.closest("a");
  if (query) {
    go({ query, top: 0 });
    search.focus();
  } else if (event.target.matches("button.more")) {
    event.target.nextElementSibling.hidden = false;
    event.target.remove();
  } else if (event.target === dialog || event.target.id === "close") {
    dialog.close();
  } else if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    follow(link.getAttribute("href").slice(1));
  }
});

dialog.addEventListener("close", () => place().exchange && !dialog.open && history.back());
addEventListener("scrollend", remember);
addEventListener("popstate", arrive);
arrive();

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
    event.preventDefault();
    if (search.value) go({ query: "", top: 0 });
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
