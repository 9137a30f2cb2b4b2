// A buffer with rows, as a subject for a Surface.

// From dark to light, and free of the colours that mark faults.
const heatStops = [
  [28, 24, 84],
  [42, 84, 150],
  [30, 148, 150],
  [118, 200, 104],
  [246, 240, 130],
];

const heatLooks = Array.from({ length: 256 }, (_, step) => {
  const along = (step / 255) * (heatStops.length - 1);
  const [below, above] = [heatStops[Math.floor(along)], heatStops[Math.ceil(along)]];
  return { colour: below.map((part, at) => part + (above[at] - part) * (along % 1)), rank: 1 };
});

class HeatMap extends Cells {
  label = `Heat map of ${this.picture.name}`;
  aspect = gridAspect(this.width, this.height);
  alongY = (y) => this.span(1, y);

  constructor(...parts) {
    super(...parts);
    this.whole = this.extremes(0, this.count);
    [this.least, this.greatest] = this.usualExtremes(...this.whole);
  }

  heatAt(cell) {
    const fraction = fractionOf(this.middleAt(cell), this.least, this.greatest);
    return Math.round(255 * clamp(fraction, 0, 1));
  }

  isFarOut(cell) {
    return this.endAt(cell, 0) < this.least || this.endAt(cell, 1) > this.greatest;
  }

  paint(context, view, width, height) {
    const [beyond, far, unwritten] = [themeLook("panel", 0), themeLook("far", 2), { rank: 3 }];
    const [infinite, nan] = [themeLook("infinite", 4), themeLook("nan", 5)];
    paintCells(context, view, width, height, (x, y) => {
      const cell = y * this.columns + x;
      if (cell >= this.count) return beyond;
      const flags = this.flagsAt(cell);
      if (flags) return flags & isNaNCell ? nan : flags & isInfinite ? infinite : unwritten;
      return this.isFarOut(cell) ? far : heatLooks[this.heatAt(cell)];
    });
    paintGrid(context, view, width, height, this.sliceRows / this.picture.block[1]);
    if (this.picture.is_exact)
      this.paintNumbers(context, view, width / view.columns, height / view.rows);
  }

  paintNumbers(context, view, across, down) {
    if (across < 34 || down < 14) return;
    context.font = "11px system-ui, sans-serif";
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    for (let y = 0; y < view.rows; ++y)
      for (let x = 0; x < view.columns; ++x) {
        const cell = (view.y + y) * this.columns + view.x + x;
        if (cell >= this.count || this.flagsAt(cell)) continue;
        context.fillStyle = this.heatAt(cell) > 130 && !this.isFarOut(cell) ? "black" : "white";
        const text = roughly(this.middleAt(cell));
        context.fillText(text, (x + 0.5) * across, (y + 0.5) * down, across - 4);
      }
  }

  drawScale() {
    const { least, greatest } = this;
    if (least > greatest) return null;
    const ramp = make("i.swatch.ramp");
    const stops = least < greatest ? heatStops : [heatLooks[128].colour, heatLooks[128].colour];
    ramp.style.background = `linear-gradient(to right, ${stops.map((stop) => `rgb(${stop})`)})`;
    const ends = this.whole.filter((end, at) => (at === 0 ? end < least : end > greatest));
    const far = ends.map(roughly).join(" and ");
    return [
      make("span.key.scale", roughly(least), ramp, roughly(greatest)),
      far && swatch("far", `off the scale, as far as ${far}`),
    ];
  }
}
