// The page is described afresh from the view, and only what differs is changed. So focus and
// scroll positions stay. Text enters as text nodes alone, so no label is ever read as markup.

const CONTROLLED = new Set(["value", "checked", "selectedIndex"]);

export const byId = (id) => document.getElementById(id);

// A description of an element. A new `key` makes a new element; "--name" sets a CSS variable.
export const h = (tag, properties = {}, ...children) => ({ tag, properties, children });

export function patch(parent, ...children) {
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  wanted.forEach((child, place) => {
    let node = parent.childNodes[place];
    if (!node || node.localName !== child.tag || node.key !== child.properties?.key) {
      const made = child.tag ? document.createElement(child.tag) : document.createTextNode("");
      node ? node.replaceWith(made) : parent.append(made);
      node = made;
    }
    child.tag ? update(node, child) : write(node, String(child));
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function update(node, { properties, children }) {
  patch(node, children); // first, as a list's value must be one of its options
  const before = node.described ?? {};
  for (const name in before) {
    if (name in properties || name.startsWith("--")) continue;
    node[name] = document.createElement(node.localName)[name];
  }
  for (const [name, value] of Object.entries(properties)) {
    // A control is compared with what it shows, since the reader may have changed that.
    const shown = CONTROLLED.has(name) && name in before ? node[name] : before[name];
    if (shown === value) continue;
    name.startsWith("--") ? node.style.setProperty(name, value) : (node[name] = value);
  }
  node.described = properties;
}

// Text that is set is laid out again, even if it is the same.
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: 1 });
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
export const hint = (...words) => h("p", { className: "hint" }, words);

export const button = (label, onclick, properties) =>
  h("button", { type: "button", onclick, ...properties }, label);

// A list of [value, label] pairs. `onpick` gets the value as it was given.
export function choice(pairs, chosen, onpick, properties) {
  const selectedIndex = pairs.findIndex(([value]) => value === chosen);
  const onchange = (event) => onpick(pairs[event.target.selectedIndex][0]);
  const options = pairs.map(([, label]) => h("option", {}, label));
  return h("select", { selectedIndex, onchange, ...properties }, options);
}

export function tick(id, label, checked, onpick) {
  const onchange = (event) => onpick(event.target.checked);
  return h(
    "label",
    { className: "tick" },
    h("input", { id, type: "checkbox", checked, onchange }),
    label,
  );
}

// Its buttons are never disabled outright, which would drop a keyboard's focus.
export function pager({ page, start, stop, total }, noun, onturn) {
  const turn = (label, step, isEnd) =>
    button(label, () => isEnd || onturn(page + step), { ariaDisabled: isEnd });
  const isLong = stop - start < total;
  return h(
    "div",
    { className: "pager" },
    h("span", {}, isLong && `${figure(start + 1)}–${figure(stop)} of `, counted(total, noun)),
    isLong && [turn("Previous", -1, start === 0), turn("Next", 1, stop === total)],
  );
}
