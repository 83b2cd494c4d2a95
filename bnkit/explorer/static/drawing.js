// The renderer's SVG, made clickable, with bars that move in place.

const NUMBERS = [46, 3]; // from a row's right edge to the ends of its percentage and its change

// One state's row: a ground, a label, the blocks of two gauges, a percentage and a change.
class Row {
  constructor(group) {
    [this.ground, ...this.blocks] = group.querySelectorAll("polygon");
    const texts = [...group.querySelectorAll("text")];
    this.numbers = texts.splice(-2);
    this.lines = texts;
    this.group = group;
    group.classList.add("row");
    this.ground.classList.add("ground");

    const right = corners(this.ground).right;
    this.numbers.forEach((number, place) => {
      number.setAttribute("text-anchor", "end");
      number.setAttribute("x", right - NUMBERS[place]);
    });
    const [first, last] = [this.blocks[0], this.blocks.at(-1)].map(corners);
    this.length = last.right - first.left;
    this.blocks.forEach((block) => block.remove());
    const block = (top, bottom, colour) => {
      const rect = document.createElementNS(group.namespaceURI, "rect");
      const shape = { x: first.left, y: top, width: this.length, height: bottom - top };
      for (const [name, value] of Object.entries(shape)) rect.setAttribute(name, value);
      rect.style.fill = `var(${colour})`;
      return this.ground.parentNode.appendChild(rect);
    };
    block(first.top, last.bottom, "--track");
    this.share = block(first.top, first.bottom, "--blue");
    this.prior = block(last.top, last.bottom, "--muted");
  }

  show(bar) {
    this.code = bar.code;
    if (this.lines.length === 1) write(this.lines[0], bar.label); // many states share a few rows
    write(this.numbers[0], bar.percent);
    write(this.numbers[1], bar.change);
    this.share.setAttribute("width", this.length * bar.share);
    this.prior.setAttribute("width", this.length * bar.prior);
    this.group.classList.toggle("observed", bar.is_observed);
  }
}

export class Drawing {
  constructor(picture, actions) {
    this.svg = new DOMParser().parseFromString(picture.svg, "image/svg+xml").documentElement;
    this.picture = picture;
    this.rows = {};
    for (const [id, variable] of Object.entries(picture.variables)) {
      this.part(id).onclick = () => actions.select(variable);
      this.rows[id] = [...this.part(id).querySelectorAll("g")].map((group) => new Row(group));
      for (const row of this.rows[id]) {
        row.group.onclick = (event) => {
          if (row.code === null) return; // the rest of the states, which the details list
          event.stopPropagation();
          actions.toggle(variable, row.code);
        };
      }
    }
    for (const [id, findings] of Object.entries(picture.rules)) {
      this.part(id).onclick = () => actions.assume(findings);
      this.part(id).onpointerenter = () => this.trace(id, true);
      this.part(id).onpointerleave = () => this.trace(id, false);
    }
    for (const [id, arc] of Object.entries(picture.arcs)) {
      const target = this.part(id).querySelector("path")?.cloneNode();
      target?.classList.add("target"); // a thin line is hard to hit
      this.part(id).append(target ?? "");
      this.part(id).onclick = () => actions.inspect(arc);
    }
  }

  part(id) {
    return this.svg.getElementById(id);
  }

  boxOf(variable) {
    const { variables } = this.picture;
    return this.part(Object.keys(variables).find((id) => variables[id] === variable));
  }

  show({ bars, lit }, selected) {
    for (const [id, variable] of Object.entries(this.picture.variables)) {
      this.rows[id].forEach((row, place) => row.show(bars[id][place]));
      this.part(id).classList.toggle("selected", variable === selected);
    }
    for (const id in this.picture.rules) this.part(id).classList.toggle("lit", lit.includes(id));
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

// Text that is set is laid out again, even if it is the same.
function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
