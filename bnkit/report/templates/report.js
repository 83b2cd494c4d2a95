"use strict";

const MOST_ZOOM = 12;

/** Text without its accents, letter case and spare spaces. */
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").trim();
}

/** A rule's conditions, each as [column, value]. */
function conditionsOf(row) {
  return [...row.querySelectorAll(".item")].map((item) =>
    [".name", "b"].map((part) => folded(item.querySelector(part).textContent)),
  );
}

/** A test of a rule's conditions. What is typed in full must match in full: Urban is a value, and
 * not a part of the name urban_or_rural_area. */
function matcher(typed, known) {
  const isKnown = (side, text) => known.some((condition) => condition[side] === text);
  const fits = (side, text) =>
    isKnown(side, text) ? (own) => own[side] === text : (own) => own[side].includes(text);

  function clause(text) {
    if (known.some(([name, value]) => text === `${name} = ${value}`)) {
      return [([name, value]) => text === `${name} = ${value}`];
    }
    if (isKnown(1, text) || isKnown(0, text)) return [fits(isKnown(1, text) ? 1 : 0, text)];
    const parts = text.split(/ (?:and|&) /);
    if (parts.length > 1) return parts.flatMap(clause);
    const [, name, value] = text.match(/^(.+?) ?= ?(.*)$/) ?? [];
    if (name) {
      const sides = [fits(0, name), fits(1, value)];
      return [(own) => sides.every((side) => side(own))];
    }
    if (text.includes(" ")) return text.split(" ").flatMap(clause);
    return [(own) => own.some((side) => side.includes(text))];
  }

  const tests = clause(folded(typed));
  return (conditions) => tests.every((test) => conditions.some(test));
}

/** The filters that are set, in words, for a printed page. */
function described(filters) {
  const parts = [...filters.querySelectorAll("label")].flatMap((label) => {
    const { type, checked, value, selectedOptions } = label.control;
    const name = (type === "checkbox" ? label.lastChild : label.firstChild).textContent.trim();
    if (type === "checkbox") return checked ? [name] : [];
    return value ? [`${name} ${selectedOptions?.[0].textContent ?? value}`] : [];
  });
  return parts.length ? `Filtered: ${parts.join("; ")}.` : "";
}

/** Give each cell its column's heading, which a narrow screen shows above it. */
function labelCells(table) {
  const headings = [...table.tHead.lastElementChild.cells];
  for (const row of table.querySelectorAll("tbody tr")) {
    [...row.cells].reverse().forEach((cell, fromEnd) => {
      const heading = headings.at(-1 - fromEnd);
      cell.dataset.heading = heading.dataset.heading ?? heading.firstChild?.textContent ?? "";
    });
  }
}

/** Sort a class's rules by a click on a heading, and show the first that pass the filters. */
function ruleTable(block, place, filters, known) {
  const body = block.querySelector("tbody");
  const headings = [...block.querySelectorAll("th")];
  const more = block.querySelector(".more");
  const page = Number(block.dataset.page);
  let isWhole = false;

  function passes(row, isWanted) {
    const { lift, longest, missed } = filters.elements;
    return (
      isWanted(conditionsOf(row)) &&
      Number(row.dataset.lift) >= Number(lift.value) &&
      Number(row.dataset.length) <= Number(longest.value || Infinity) &&
      (!missed?.checked || "missed" in row.dataset)
    );
  }

  function show() {
    const rows = [...body.rows];
    const isWanted = matcher(filters.elements.words.value, known);
    const matches = rows.filter((row) => passes(row, isWanted));
    const shown = new Set(isWhole ? matches : matches.slice(0, page));
    for (const row of rows) row.hidden = !shown.has(row);
    block.hidden = !["", String(place)].includes(filters.elements.outcome.value);
    block.querySelector("output").value = matches.length
      ? `Showing ${shown.size} of ${matches.length}${matches.length < rows.length ? " that match" : ""}.`
      : "No rule matches.";
    document.getElementById("filtered").textContent = described(filters);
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
  // After Back, the browser fills the boxes in again without an input event, just after this one.
  addEventListener("pageshow", () => setTimeout(show));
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
const known = [...document.querySelectorAll(".rules tbody tr")].flatMap(conditionsOf);
document.querySelectorAll(".rules").forEach((block, place) => ruleTable(block, place, filters, known));
document.querySelectorAll("table").forEach(labelCells);
document.querySelectorAll(".zoomable").forEach(zoomable);
