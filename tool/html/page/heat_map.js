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

class HeatMap {
  constructor(cells) {
    Object.assign(this, { cells, columns: cells.columns, rows: cells.rows });
    this.label = `Heat map of ${cells.picture.name}`;
    [this.least, this.greatest] = cells.usualExtremes();
    this.aspect = gridAspect(cells.width, cells.height);
    this.alongX = (x) => cells.span(0, x);
    this.alongY = (y) => cells.span(1, y);
  }

  describe(x, y) {
    return this.cells.describe(x, y);
  }

  heatAt(cell) {
    const fraction = fractionOf(this.cells.middleAt(cell), this.least, this.greatest);
    return Math.round(255 * clamp(fraction, 0, 1));
  }

  isFarOut(cell) {
    return this.cells.endAt(cell, 0) < this.least || this.cells.endAt(cell, 1) > this.greatest;
  }

  paint(context, view, width, height) {
    const { cells } = this;
    const look = (name, rank) => ({ colour: themeColour(name), rank });
    const [beyond, far, unwritten] = [look("panel", 0), look("far", 2), { rank: 3 }];
    const [infinite, nan] = [look("infinite", 4), look("nan", 5)];
    paintCells(context, view, width, height, (x, y) => {
      const cell = y * cells.columns + x;
      if (cell >= cells.count) return beyond;
      const flags = cells.flagsAt(cell);
      if (flags) return flags & isNaNCell ? nan : flags & isInfinite ? infinite : unwritten;
      return this.isFarOut(cell) ? far : heatLooks[this.heatAt(cell)];
    });
    paintGrid(context, view, width, height, cells.sliceRows / cells.picture.block[1]);
    if (cells.picture.is_exact)
      this.paintNumbers(context, view, width / view.columns, height / view.rows);
  }

  paintNumbers(context, view, across, down) {
    if (across < 34 || down < 14) return;
    Object.assign(context, {
      font: "11px system-ui, sans-serif",
      textAlign: "center",
      textBaseline: "middle",
    });
    for (let y = 0; y < view.rows; ++y)
      for (let x = 0; x < view.columns; ++x) {
        const cell = (view.y + y) * this.columns + view.x + x;
        if (cell >= this.cells.count || this.cells.flagsAt(cell)) continue;
        context.fillStyle = this.heatAt(cell) > 130 && !this.isFarOut(cell) ? "black" : "white";
        context.fillText(
          roughly(this.cells.middleAt(cell)),
          (x + 0.5) * across,
          (y + 0.5) * down,
          across - 4,
        );
      }
  }

  drawScale() {
    const { least, greatest, cells } = this;
    if (least > greatest) return null;
    const ramp = make("i.swatch.ramp");
    const stops = least < greatest ? heatStops : [heatLooks[128].colour, heatLooks[128].colour];
    ramp.style.background = `linear-gradient(to right, ${stops.map((stop) => `rgb(${stop})`)})`;
    const ends = [cells.least < least && cells.least, cells.greatest > greatest && cells.greatest];
    const far = ends
      .filter((end) => end !== false)
      .map(roughly)
      .join(" and ");
    return [
      make("span.key.scale", roughly(least), ramp, roughly(greatest)),
      far && swatch("far", `off the scale, as far as ${far}`),
    ];
  }
}
