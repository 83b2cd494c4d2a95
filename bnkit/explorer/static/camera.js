// Panning and zooming an SVG by its viewBox, with a pointer or the keyboard.

const [DRAG, STEP] = [4, 80]; // pixels: the longest move that is a click, and an arrow key's
const [READABLE, LARGE, MOST_ZOOM] = [0.91, 1.3, 4]; // pixels to a point; the first gives 10 px text
const ZOOM = 1.4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Camera {
  constructor(canvas, onmove) {
    Object.assign(this, { canvas, onmove, x: 0, y: 0, scale: 1 }); // the point at the centre
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoom(Math.exp(-Math.max(-150, Math.min(150, event.deltaY)) / 400), this.at(event));
      },
      { passive: false },
    );
    canvas.addEventListener("pointerdown", (event) => (this.grip = event));
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("focusin", ({ target }) => {
      if (target !== canvas && target.matches(":focus-visible")) this.reveal(target);
    });
    new ResizeObserver(() => this.svg && this.move({}, true)).observe(canvas);
  }

  // Open on the whole picture or, if that is too small to read, on the given part.
  watch(svg, part) {
    const { width, height } = svg.viewBox.baseVal;
    Object.assign(this, { svg, whole: { width, height } });
    this.fit();
    if (this.isFar && part) this.centre(part);
  }

  get place() {
    return [Math.round(this.x), Math.round(this.y), Number(this.scale.toFixed(3))];
  }

  get isFar() {
    return this.scale < READABLE;
  }

  get fitting() {
    const { canvas, whole } = this;
    return Math.min(canvas.clientWidth / whole.width, canvas.clientHeight / whole.height, LARGE);
  }

  move({ x = this.x, y = this.y, scale = this.scale }, isResize = false) {
    const within = (value, most) => Math.max(0, Math.min(most, value));
    Object.assign(this, { x: within(x, this.whole.width), y: within(y, this.whole.height), scale });
    const [width, height] = [this.canvas.clientWidth / scale, this.canvas.clientHeight / scale];
    const corner = `${this.x - width / 2} ${this.y - height / 2}`;
    this.svg.setAttribute("viewBox", `${corner} ${width} ${height}`);
    this.onmove(isResize);
  }

  fit() {
    this.move({ x: this.whole.width / 2, y: this.whole.height / 2, scale: this.fitting });
  }

  zoom(factor, around = this) {
    const scale = Math.max(Math.min(this.scale * factor, MOST_ZOOM), this.fitting / ZOOM);
    const pull = (axis) => around[axis] + ((this[axis] - around[axis]) * this.scale) / scale;
    this.move({ x: pull("x"), y: pull("y"), scale });
  }

  zoomIn = () => this.zoom(ZOOM);
  zoomOut = () => this.zoom(1 / ZOOM);

  // Centre a part at a size that can be read, as nearly as leaves no room unused.
  centre(part) {
    const scale = Math.max(this.scale, READABLE);
    const { x, y, width, height } = this.boundsOf(part);
    const along = (middle, whole, pixels) => {
      const half = Math.min(pixels / scale, whole) / 2;
      return Math.max(half, Math.min(whole - half, middle));
    };
    this.move({
      x: along(x + width / 2, this.whole.width, this.canvas.clientWidth),
      y: along(y + height / 2, this.whole.height, this.canvas.clientHeight),
      scale,
    });
  }

  reveal(part) {
    const [own, room] = [part, this.canvas].map((element) => element.getBoundingClientRect());
    const overhang = Math.max(
      ...[
        room.left - own.left,
        own.right - room.right,
        room.top - own.top,
        own.bottom - room.bottom,
      ],
    );
    if (this.isFar || overhang > 0) this.centre(part);
  }

  boundsOf(part) {
    const { left, top, width, height } = part.getBoundingClientRect();
    const corner = this.at({ clientX: left, clientY: top });
    return { ...corner, width: width / this.scale, height: height / this.scale };
  }

  at({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return {
      x: this.x + (clientX - left - width / 2) / this.scale,
      y: this.y + (clientY - top - height / 2) / this.scale,
    };
  }

  pan(across, down) {
    this.move({ x: this.x + across / this.scale, y: this.y + down / this.scale });
  }

  drag(event) {
    if (!event.buttons || !this.grip) return;
    const [across, down] = [this.grip.clientX - event.clientX, this.grip.clientY - event.clientY];
    if (Math.hypot(across, down) < DRAG && !this.canvas.hasPointerCapture(event.pointerId)) return;
    this.canvas.setPointerCapture(event.pointerId); // which also keeps the drag from clicking
    this.pan(across, down);
    this.grip = event;
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return; // the browser's own
    const { key } = event;
    if (key in ARROWS) this.pan(...ARROWS[key].map((way) => way * STEP));
    else if (key === "+" || key === "=") this.zoomIn();
    else if (key === "-") this.zoomOut();
    else if (key === "0") this.fit();
    else return;
    event.preventDefault();
  }
}
