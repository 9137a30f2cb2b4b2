// A grid of cells on a canvas, with a cursor, a zoom and pins. Its subject paints the cells.
//
// A subject has `label`, `columns`, `rows`, `aspect`, `paint(context, view, width, height)`,
// `describe(x, y)`, `alongX(x)` and, if it has rows, `alongY(y)`; each of those two gives the first
// and the last coordinate in a cell.

class Surface {
  // A pin has `x`, `y`, `style` and maybe `text`.
  constructor(subject, pins = []) {
    Object.assign(this, { subject, pins, zoom: 1 });
    this.cursor = { x: pins[0]?.x ?? 0, y: pins[0]?.y ?? 0 };
    this.view = { x: 0, y: 0, columns: subject.columns, rows: subject.rows };
    this.canvas = make("canvas", { onrepaint: () => this.paint() });
    this.overlay = make("div.overlay");
    this.frame = make("div.frame", this.canvas, this.overlay, {
      tabindex: 0,
      role: "application",
      "aria-label": `${subject.label}. Arrow keys move the cursor; plus and minus zoom.`,
      onkeydown: (event) => this.press(event),
      onpointermove: (event) => this.showReadout(this.cellUnder(event)),
      onpointerleave: () => this.showReadout(this.cursor),
      onclick: (event) => this.moveTo(this.cellUnder(event)),
      ondblclick: () => this.zoomBy(2),
    });
    [this.axisX, this.axisY] = [make("div.axis.x"), make("div.axis.y")];
    this.readout = make("output.readout");
    const zoomButton = (text, label, factor) =>
      button(".small", () => this.zoomBy(factor), text, { "aria-label": label, title: label });
    const zoomButtons = [zoomButton("−", "Zoom out", 0.5), zoomButton("+", "Zoom in", 2)];
    const axes = make("div.axes", this.axisY, this.frame, this.axisX);
    this.element = make("div.surface", axes, make("div.below", this.readout, zoomButtons));
    this.element.style.setProperty("--aspect", subject.aspect);
    this.moveTo(this.cursor);
    new ResizeObserver(() => this.paint()).observe(this.frame);
  }

  cellUnder({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const along = (part, count) => clamp(Math.floor(part * count), 0, count - 1);
    return {
      x: this.view.x + along((clientX - left) / width, this.view.columns),
      y: this.view.y + along((clientY - top) / height, this.view.rows),
    };
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { x, y } = this.cursor;
    const step = event.shiftKey ? 10 : 1;
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    const target = {
      ArrowLeft: { x: x - step, y },
      ArrowRight: { x: x + step, y },
      ArrowUp: { x, y: y - step },
      ArrowDown: { x, y: y + step },
      Home: { x: 0, y: 0 },
      End: { x: Infinity, y: Infinity },
    }[event.key];
    if (factor) this.zoomBy(factor);
    else if (target) this.moveTo(target);
    else return;
    event.preventDefault();
  }

  moveTo({ x, y }) {
    const { view, subject } = this;
    this.cursor = { x: clamp(x, 0, subject.columns - 1), y: clamp(y, 0, subject.rows - 1) };
    view.x = clamp(view.x, this.cursor.x - view.columns + 1, this.cursor.x);
    view.y = clamp(view.y, this.cursor.y - view.rows + 1, this.cursor.y);
    this.showReadout(this.cursor);
    this.paint();
  }

  zoomBy(factor) {
    const { columns, rows } = this.subject;
    const fewest = 8;
    this.zoom = clamp(this.zoom * factor, 1, Math.max(Math.max(columns, rows) / fewest, 1));
    const around = (centre, all) => {
      const count = Math.max(Math.ceil(all / this.zoom), Math.min(all, fewest));
      return [clamp(centre - (count >> 1), 0, all - count), count];
    };
    [this.view.x, this.view.columns] = around(this.cursor.x, columns);
    [this.view.y, this.view.rows] = around(this.cursor.y, rows);
    this.paint();
  }

  showReadout({ x, y }) {
    this.readout.textContent = this.subject.describe(x, y);
  }

  paint() {
    const { canvas, view, subject } = this;
    if (!canvas.clientWidth) return;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    subject.paint(context, view, canvas.clientWidth, canvas.clientHeight);
    const ends = (along, first, count) =>
      [along(first)[0], along(first + count - 1)[1]].map((end) => make("span", end));
    fill(this.axisX, ends(subject.alongX, view.x, view.columns));
    fill(this.axisY, subject.alongY && ends(subject.alongY, view.y, view.rows));
    const pins = [...this.pins, { ...this.cursor, style: "cursor" }];
    fill(this.overlay, pins.map(this.drawPin, this));
  }

  drawPin({ x, y, style, text }) {
    const { view } = this;
    const [across, down] = [(x - view.x + 0.5) / view.columns, (y - view.y + 0.5) / view.rows];
    if (across < 0 || across > 1 || down < 0 || down > 1) return null;
    const pin = make(`div.pin.${style}`, text && make("span", text));
    const percent = (part) => `${100 * part}%`;
    Object.assign(pin.style, {
      left: percent(across),
      top: percent(down),
      width: percent(1 / view.columns),
      height: percent(1 / view.rows),
    });
    return pin;
  }
}

// The theme's colours, which may be any that CSS knows, as red, green and blue.
function themeColour(name) {
  const probe = document.body.appendChild(make("span"));
  probe.style.color = `var(--${name})`;
  const colour = getComputedStyle(probe).color.match(/\d+/g).slice(0, 3).map(Number);
  probe.remove();
  return colour;
}

const themeLook = (name, rank) => ({ colour: themeColour(name), rank });

// Which of `parts` equal parts of `count` cells holds the cell `at`.
const partOf = (at, count, parts) => Math.floor((at * parts) / count);

// `lookOf(x, y)` gives a cell's `colour`, or none to leave it clear, and its `rank`. Where cells share
// a pixel the highest rank shows, so that one bad cell in a million is seen.
function paintCells(context, view, width, height, lookOf) {
  const image = new ImageData(Math.min(view.columns, width), Math.min(view.rows, height));
  const ranks = new Int8Array(image.width * image.height).fill(-1);
  for (let y = 0; y < view.rows; ++y)
    for (let x = 0; x < view.columns; ++x) {
      const pixel =
        partOf(y, view.rows, image.height) * image.width + partOf(x, view.columns, image.width);
      const { colour, rank } = lookOf(view.x + x, view.y + y);
      if (rank <= ranks[pixel]) continue;
      ranks[pixel] = rank;
      if (colour) image.data.set(colour, 4 * pixel);
      image.data[4 * pixel + 3] = colour ? 255 : 0;
    }
  const small = make("canvas", { width: image.width, height: image.height });
  small.getContext("2d").putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(small, 0, 0, width, height);
}

// Lines between cells that are large enough, and between slices of `sliceRows` rows.
function paintGrid(context, view, width, height, sliceRows) {
  const [across, down] = [width / view.columns, height / view.rows];
  context.fillStyle = `rgb(${themeColour("panel")})`;
  context.globalAlpha = 0.4;
  if (Math.min(across, down) >= 9) {
    for (let x = 1; x < view.columns; ++x) context.fillRect(Math.round(x * across), 0, 1, height);
    for (let y = 1; y < view.rows; ++y) context.fillRect(0, Math.round(y * down), width, 1);
  }
  context.globalAlpha = 1;
  if (sliceRows * down >= 12)
    for (let y = sliceRows - (view.y % sliceRows); y < view.rows; y += sliceRows)
      context.fillRect(0, Math.round(y * down) - 1, width, 2);
}

const gridAspect = (columns, rows) => (rows === 1 ? 9 : clamp(columns / rows, 1 / 2, 6));
const spanName = ([first, last]) => (first === last ? `${first}` : `${first}–${last}`);
const swatch = (style, text) => make("span.key", make(`i.swatch.${style}`), text);
