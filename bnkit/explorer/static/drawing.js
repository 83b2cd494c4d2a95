// The renderer's SVG, made operable, with bars that move in place.

import { figure, h, write } from "./dom.js";

const NUMBERS = [46, 3]; // from a row's right edge to the ends of its percentage and its change
const [LETTER, LINE, LONGEST] = [6.5, 17, 130]; // pixels of a name on a distant picture
const TINTS = 8; // steps, so that a slight change repaints no box

function operable(part, label, onclick) {
  Object.assign(part, { role: "button", ariaLabel: label, onclick });
  part.setAttribute("tabindex", 0);
  part.onkeydown = (event) => {
    if (event.target !== part || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    onclick(event);
  };
}

function shape(parent, tag, attributes = {}) {
  const made = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return parent.appendChild(made);
}

// One state's row: a ground, a label, the blocks of two gauges, a percentage and a change.
class Row {
  constructor(group) {
    const [ground, ...blocks] = group.querySelectorAll("polygon");
    this.lines = [...group.querySelectorAll("text")];
    this.numbers = this.lines.splice(-2);
    this.group = group;
    group.classList.add("row");
    ground.classList.add("ground");

    const right = corners(ground).right;
    this.numbers.forEach((number, place) => {
      number.setAttribute("text-anchor", "end");
      number.setAttribute("x", right - NUMBERS[place]);
    });
    const [first, last] = [blocks[0], blocks.at(-1)].map(corners);
    this.length = last.right - first.left;
    blocks.forEach((block) => block.remove());
    const block = (y, bottom, kind) => {
      const size = { width: this.length, height: bottom - y };
      return shape(ground.parentNode, "rect", { x: first.left, y, ...size, class: kind });
    };
    block(first.top, last.bottom, "track");
    this.share = block(first.top, first.bottom, "share");
    this.prior = block(last.top, last.bottom, "prior");
    this.tip = shape(ground.parentNode, "title");
  }

  show(bar, { name, states }) {
    const look = [bar.code, bar.percent, bar.change, bar.is_observed, bar.count, bar.of].join();
    this.share.width.baseVal.value = this.length * bar.share;
    this.prior.width.baseVal.value = this.length * bar.prior;
    if (look === this.look) return;
    Object.assign(this, { look, code: bar.code });
    if (this.lines.length === 1) write(this.lines[0], bar.label); // many states share a few rows
    write(this.numbers[0], bar.percent);
    write(this.numbers[1], bar.change);
    const words = `${name} = ${states[bar.code] ?? bar.label}`;
    write(this.tip, bar.of ? `${words}: ${figure(bar.count)} of ${figure(bar.of)} rows` : words);
    this.group.ariaLabel = `${words}: ${bar.percent}`;
    this.group.ariaPressed = bar.is_observed;
  }
}

export class Drawing {
  constructor(picture, model, actions) {
    this.svg = new DOMParser().parseFromString(picture.svg, "image/svg+xml").documentElement;
    Object.assign(this, { model, boxes: new Map(), cards: new Map(), arcs: new Map() });
    const part = (id) => this.svg.getElementById(id);
    const nameOf = (variable) => model.variables[variable].name;
    for (const [id, variable] of Object.entries(picture.variables)) {
      const rows = [...part(id).querySelectorAll("g")].map((group) => new Row(group));
      this.boxes.set(variable, { group: part(id), rows });
      operable(part(id), nameOf(variable), () => actions.select(variable));
      Object.assign(part(id), { role: "group", ondblclick: () => actions.focus(variable) });
      for (const row of rows) {
        row.group.ondblclick = (event) => event.stopPropagation();
        operable(row.group, "", (event) => {
          event.stopPropagation();
          if (event.detail < 2) row.clicked = row.code; // the first click may put another state here
          row.clicked === null ? actions.select(variable) : actions.toggle(variable, row.clicked);
        });
      }
    }
    for (const [id, findings] of Object.entries(picture.rules)) {
      this.cards.set(id, part(id));
      operable(part(id), null, () => actions.assume(findings));
      part(id).onpointerenter = () => this.trace(id, true);
      part(id).onpointerleave = () => this.trace(id, false);
    }
    for (const [id, ends] of Object.entries(picture.arcs)) {
      this.arcs.set(ends, part(id));
      const line = part(id).querySelector("path")?.getAttribute("d");
      if (line) shape(part(id), "path", { d: line, class: "reach" }); // a thin line is hard to hit
      operable(part(id), `Arrow from ${ends.map(nameOf).join(" to ")}`, () =>
        actions.inspect(ends),
      );
    }
  }

  // What to show first, if not everything fits.
  highlight({ selected, focus }) {
    const middleCard = [...this.cards.keys()][this.cards.size >> 1];
    if (middleCard) return this.svg.querySelector(`.of${middleCard}`); // between it and its variables
    return (this.boxes.get(selected) ?? this.boxes.get(focus))?.group;
  }

  show(view, { bars, lit, shifts }) {
    const most = Math.max(...Object.values(shifts), 0.05); // so that slight moves stay pale
    for (const [variable, box] of this.boxes) {
      box.rows.forEach((row, at) => row.show(bars[variable][at], this.model.variables[variable]));
      const marks = {
        selected: variable === view.selected,
        observed: variable in view.findings,
        intervened: variable in view.interventions,
      };
      for (const mark in marks) box.group.classList.toggle(mark, marks[mark]);
      box.group.style.setProperty(
        "--shift",
        Math.round((TINTS * (shifts[variable] ?? 0)) / most) / TINTS,
      );
      box.importance = Object.values(marks).includes(true) ? 1 : (shifts[variable] ?? 0);
    }
    for (const [id, card] of this.cards) card.classList.toggle("lit", lit.includes(id));
    for (const [ends, arc] of this.arcs) {
      arc.classList.toggle("cut", this.model.members === 1 && ends[1] in view.interventions);
      arc.classList.toggle(
        "selected",
        ends.every((end) => view.arc?.includes(end)),
      );
    }
  }

  // From afar the picture is a map: its own text is hidden, and names of a fixed size stand on it
  // wherever there is room, the most important first.
  names(camera) {
    this.svg.classList.toggle("far", camera.isFar);
    if (!camera.isFar) return [];
    const placed = [];
    for (const [variable, box] of [...this.boxes].sort(
      (a, b) => b[1].importance - a[1].importance,
    )) {
      const { x, y, width, height } = (box.bounds ??= camera.boundsOf(box.group));
      const { name } = this.model.variables[variable];
      const letters = name.replace(/[^\0-\u2e7f]/g, "xx").length; // CJK is twice as wide
      const own = {
        name,
        x: (x + width / 2 - camera.x) * camera.scale,
        y: (y + height / 2 - camera.y) * camera.scale,
        half: Math.min(LONGEST, letters * LETTER + 6) / 2,
      };
      const meets = (other) =>
        Math.abs(other.y - own.y) < LINE && Math.abs(other.x - own.x) < other.half + own.half;
      if (!placed.some(meets)) placed.push(own);
    }
    return placed.map(({ name, x, y }) => h("span", { "--x": `${x}px`, "--y": `${y}px` }, name));
  }

  // Fade every line but one rule's.
  trace(id, isOn) {
    this.svg.classList.toggle("tracing", isOn);
    for (const tie of this.svg.querySelectorAll(`.of${id}`)) tie.classList.toggle("traced", isOn);
  }
}

function corners(polygon) {
  const points = [...polygon.points];
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  return { left, right, top: Math.min(...ys), bottom: Math.max(...ys) };
}
