// A buffer with rows, as a subject for a Surface.

// From dark to light, and free of the colours that mark faults.
const heatStops = [[28, 24, 84], [42, 84, 150], [30, 148, 150], [118, 200, 104], [246, 240, 130]];

const heatLooks = Array.from({ length: 256 }, (_, step) => {
  const along = (step / 255) * (heatStops.length - 1);
  const [below, above] = [heatStops[Math.floor(along)], heatStops[Math.ceil(along)]];
  return { colour: below.map((part, at) => part + (above[at] - part) * (along % 1)), rank: 1 };
});

class HeatMap {
  constructor(cells) {
    Object.assign(this, { cells, columns: cells.columns, rows: cells.rows });
    this.label = `Heat map of ${cells.picture.name}`;
    this.aspect = gridAspect(cells.width, cells.height);
    this.alongX = (x) => cells.span(0, x);
    this.alongY = (y) => cells.span(1, y);
  }

  describe(x, y) {
    return this.cells.describe(x, y);
  }

  heatAt(cell) {
    const { cells } = this;
    return Math.round(255 * fractionOf(cells.middleAt(cell), cells.least, cells.greatest));
  }

  paint(context, view, width, height) {
    const { cells } = this;
    const [beyond, nan, infinite] = [["panel", 0], ["nan", 4], ["infinite", 3]].map(([name, rank]) => ({
      colour: themeColour(name),
      rank,
    }));
    const unwritten = { rank: 2 };
    paintCells(context, view, width, height, (x, y) => {
      const cell = y * cells.columns + x;
      if (cell >= cells.count) return beyond;
      const flags = cells.flagsAt(cell);
      if (flags) return flags & isNaNCell ? nan : flags & isInfinite ? infinite : unwritten;
      return heatLooks[this.heatAt(cell)];
    });
    paintGrid(context, view, width, height, cells.sliceRows / cells.picture.block[1]);
    if (cells.picture.is_exact) this.paintNumbers(context, view, width / view.columns, height / view.rows);
  }

  paintNumbers(context, view, across, down) {
    if (across < 34 || down < 14) return;
    Object.assign(context, { font: "11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    for (let y = 0; y < view.rows; ++y)
      for (let x = 0; x < view.columns; ++x) {
        const cell = (view.y + y) * this.columns + view.x + x;
        if (cell >= this.cells.count || this.cells.flagsAt(cell)) continue;
        context.fillStyle = this.heatAt(cell) > 130 ? "black" : "white";
        context.fillText(roughly(this.cells.middleAt(cell)), (x + 0.5) * across, (y + 0.5) * down, across - 4);
      }
  }

  drawScale() {
    const { least, greatest } = this.cells;
    if (least > greatest) return null;
    const ramp = make("i.swatch.ramp");
    const stops = least < greatest ? heatStops : [heatLooks[128].colour, heatLooks[128].colour];
    ramp.style.background = `linear-gradient(to right, ${stops.map((stop) => `rgb(${stop})`)})`;
    return make("span.key.scale", roughly(least), ramp, roughly(greatest));
  }
}
