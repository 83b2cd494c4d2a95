// Panning and zooming an SVG by its viewBox.

const DRAG = 4; // pixels; a shorter move is a click
const [TINY, READABLE, LARGE, MOST_ZOOM] = [0.55, 0.85, 1.4, 4]; // pixels to a point

export class Camera {
  constructor(canvas) {
    this.canvas = canvas;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-150, Math.min(150, event.deltaY)) / 400), this.at(event));
    }, { passive: false });
    canvas.addEventListener("pointerdown", (event) => (this.grip = event));
    canvas.addEventListener("pointermove", (event) => this.drag(event));
  }

  // Show the whole picture or, if that is too small to read, the part that matters most.
  watch(svg, part) {
    const { width, height } = svg.viewBox.baseVal;
    this.svg = svg;
    this.whole = { width, height };
    this.fit();
    if (part && this.scale < TINY) this.show(part);
  }

  get box() {
    return this.svg.viewBox.baseVal;
  }

  get scale() {
    return this.svg.getScreenCTM().a;
  }

  fit() {
    Object.assign(this.box, { x: 0, y: 0, ...this.whole });
    if (this.scale > LARGE) this.zoom(LARGE / this.scale);
  }

  zoom(factor, around) {
    const { x, y, width, height } = this.box;
    around ??= { x: x + width / 2, y: y + height / 2 };
    factor = Math.max(Math.min(factor, MOST_ZOOM / this.scale), width / (4 * this.whole.width));
    Object.assign(this.box, {
      x: around.x - (around.x - x) / factor,
      y: around.y - (around.y - y) / factor,
      width: width / factor,
      height: height / factor,
    });
  }

  // Centre a part of the picture, at a size that can be read.
  show(part) {
    if (this.scale < READABLE) this.zoom(READABLE / this.scale);
    const { x, y, width, height } = part.getBoundingClientRect();
    const centre = this.at({ clientX: x + width / 2, clientY: y + height / 2 });
    this.box.x = centre.x - this.box.width / 2;
    this.box.y = centre.y - this.box.height / 2;
  }

  at({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  drag(event) {
    if (!event.buttons || !this.grip) return;
    const moved = Math.hypot(event.clientX - this.grip.clientX, event.clientY - this.grip.clientY);
    if (moved < DRAG && !this.canvas.hasPointerCapture(event.pointerId)) return;
    this.canvas.setPointerCapture(event.pointerId); // which also keeps the drag from clicking
    const [from, to] = [this.at(this.grip), this.at(event)];
    this.box.x -= to.x - from.x;
    this.box.y -= to.y - from.y;
    this.grip = event;
  }
}
