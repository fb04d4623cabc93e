"use strict";
const search = document.getElementById("search");
const kind = document.getElementById("kind");
const entries = [...document.querySelectorAll(".entry")].map((node) => ({
  node,
  text: node.textContent.toLowerCase(),
}));
const FEW = 5;

function filter() {
  const wanted = search.value.trim().toLowerCase();
  const shown = new Set(entries.filter(({ node, text }) => node.matches(kind.value) && text.includes(wanted)));
  for (const entry of entries) {
    entry.node.hidden = !shown.has(entry);
    entry.node.open = Boolean(wanted) && shown.size <= FEW;
  }
  document.getElementById("count").value = `${shown.size} of ${entries.length}`;
}

search.addEventListener("input", () => {
  // A search of the short list alone would say that the model never saw a text that it did see.
  if (search.value && kind.selectedIndex === 0) kind.value = "*";
  filter();
});
kind.addEventListener("change", filter);
document.querySelector(".controls").hidden = false;
filter();
