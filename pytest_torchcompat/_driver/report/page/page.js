"use strict";
const form = document.getElementById("filters");
const headings = [...document.querySelectorAll("th.release")];
const rows = [...document.querySelectorAll("tbody")].map((body) => ({
  body,
  text: body.textContent.toLowerCase(),
  cells: [...body.rows[0].querySelectorAll("td")],
}));

function filter() {
  const [search, topic, kind, from, to] = ["search", "topic", "kind", "from", "to"].map(
    (name) => form.elements[name].value,
  );
  const words = search.toLowerCase().split(/\s+/);
  const isPair = from !== "" && to !== "";
  const behaviour = (cell) => `${cell.dataset.state} ${cell.dataset.value}`;
  for (const { body, text, cells } of rows) {
    const judged = isPair ? [cells[to]] : cells;
    body.hidden = !(
      words.every((word) => text.includes(word)) &&
      (!topic || body.dataset.topic === topic) &&
      (!kind || judged.some((cell) => cell.dataset.state === kind)) &&
      (!isPair || behaviour(cells[from]) !== behaviour(cells[to]))
    );
  }
  for (const cells of [headings, ...rows.map((row) => row.cells)]) {
    cells.forEach((cell, at) => cell.classList.toggle("aside", isPair && at !== +from && at !== +to));
  }
  form.elements.count.value = `${rows.filter((row) => !row.body.hidden).length} of ${rows.length}`;
}

form.addEventListener("input", filter);
form.addEventListener("change", filter);
form.addEventListener("submit", (event) => event.preventDefault());
// A second click on an open row closes it.
document.querySelector("table").addEventListener("click", (event) => {
  if (event.target.matches("th a") && event.target.hash === location.hash) {
    event.preventDefault();
    location.hash = "-";
  }
});
filter();
