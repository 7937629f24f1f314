"use strict";

const collator = new Intl.Collator("en", { numeric: true });

function sortTable(heading) {
  const table = heading.closest("table");
  const currentOrder = heading.getAttribute("aria-sort");
  const descending = currentOrder ? currentOrder === "ascending" : heading.matches(".number");
  const entries = [...table.tBodies].map((group) => {
    const cell = group.rows[0].cells[heading.cellIndex];
    return { group, text: cell.textContent.trim(), number: parseFloat(cell.dataset.key) };
  });
  const compareRows = (a, b) => a.number - b.number || collator.compare(a.text, b.text);
  // Cells without a value stay last either way.
  entries.sort((a, b) => isNaN(a.number) - isNaN(b.number) || (descending ? compareRows(b, a) : compareRows(a, b)));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  for (const { group } of entries) table.append(group);
}

function toggleDetails(button) {
  const details = document.getElementById(button.getAttribute("aria-controls"));
  details.hidden = !details.hidden;
  button.setAttribute("aria-expanded", !details.hidden);
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest(".sortable thead th");
  const toggleButton = target.closest("tr")?.querySelector("[aria-controls]");
  if (heading) sortTable(heading);
  else if (toggleButton) toggleDetails(toggleButton);
});

function showSelectedPanels() {
  for (const radio of document.querySelectorAll(".switch input")) {
    radio.closest(".switch").querySelectorAll(".panel")[radio.value].hidden = !radio.checked;
  }
}

document.addEventListener("change", showSelectedPanels);
// A browser may restore the choice on a reload.
window.addEventListener("pageshow", showSelectedPanels);
