"use strict";

const MOST_ZOOM = 12;

/** Sort a class's rules by a click on a heading, and show the first that pass the filters. */
function ruleTable(block, place, filters) {
  const body = block.querySelector("tbody");
  const headings = [...block.querySelectorAll("th")];
  const more = block.querySelector(".more");
  const page = Number(block.dataset.page);
  let isWhole = false;

  function passes(row) {
    const { words, lift, longest, missed } = filters.elements;
    const text = row.cells[0].textContent.toLowerCase();
    return (
      words.value.toLowerCase().split(/\s+/).every((word) => text.includes(word)) &&
      Number(row.dataset.lift) >= Number(lift.value) &&
      Number(row.dataset.length) <= Number(longest.value || Infinity) &&
      (!missed?.checked || "missed" in row.dataset)
    );
  }

  function show() {
    const rows = [...body.rows];
    const matches = rows.filter(passes);
    const shown = new Set(isWhole ? matches : matches.slice(0, page));
    for (const row of rows) row.hidden = !shown.has(row);
    block.hidden = !["", String(place)].includes(filters.elements.outcome.value);
    block.querySelector("output").value = matches.length
      ? `Showing ${shown.size} of ${matches.length}${matches.length < rows.length ? " that match" : ""}.`
      : "No rule matches.";
    more.hidden = matches.length <= page;
    more.textContent = isWhole ? "Show fewer" : "Show all";
  }

  function sort(heading, column) {
    const was = heading.ariaSort;
    const rises = was ? was === "descending" : column === 0;
    const value = (row) => Number(row.cells[column].dataset.value) || 0;
    const compare = column
      ? (a, b) => value(a) - value(b)
      : (a, b) => a.cells[0].textContent.localeCompare(b.cells[0].textContent);
    body.append(...[...body.rows].sort((a, b) => (rises ? compare(a, b) : compare(b, a))));
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = rises ? "ascending" : "descending";
    show();
  }

  headings.forEach((heading, column) => (heading.onclick = () => sort(heading, column)));
  more.onclick = () => {
    isWhole = !isWhole;
    show();
  };
  filters.addEventListener("input", show);
  filters.onsubmit = (event) => event.preventDefault();
  show();
}

/** Zoom by buttons or Ctrl and the wheel, keeping one point still, and move by dragging. */
function zoomable(figure) {
  const view = figure.querySelector(".view");
  const svg = view.querySelector("svg");
  let zoom = 1;
  view.style.setProperty("--natural", svg.getAttribute("width"));

  function zoomBy(factor, x, y) {
    const before = svg.getBoundingClientRect();
    if (zoom === 1) view.style.setProperty("--fitted", `${view.offsetHeight}px`);
    zoom = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
    if (zoom === 1) view.style.removeProperty("--fitted");
    view.style.setProperty("--zoom", zoom);
    const after = svg.getBoundingClientRect();
    const growth = after.width / before.width;
    view.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
  }

  for (const button of figure.querySelectorAll("button")) {
    button.onclick = () => {
      const { left, right, top, bottom } = view.getBoundingClientRect();
      const middle = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
      zoomBy(Number(button.dataset.zoom), (left + right) / 2, middle);
    };
  }
  view.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 300), event.clientX, event.clientY);
  };
  view.onpointermove = (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) {
      view.scrollBy(-event.movementX, -event.movementY);
    }
  };
}

const filters = document.getElementById("filters");
document.querySelectorAll(".rules").forEach((block, place) => ruleTable(block, place, filters));
document.querySelectorAll(".zoomable").forEach(zoomable);
