// A buffer without rows, as a subject for a Surface. The scale fits what is in view.

class Plot extends Cells {
  label = `Plot of ${this.picture.name}`;
  aspect = 2.6;
  alongY = () => (this.least > this.greatest ? ["", ""] : [this.greatest, this.least].map(roughly));

  // One for each cell, or for each pixel if those are fewer.
  stripsOf(view, width) {
    const length = Math.min(view.columns, width);
    return Array.from({ length }, (_, strip) => {
      const [from, to] = [strip, strip + 1].map(
        (at) => view.x + Math.ceil((at * view.columns) / length),
      );
      let flags = 0;
      for (let cell = from; cell < to; ++cell) flags |= this.flagsAt(cell);
      const [least, greatest] = this.extremes(from, to);
      return { left: (strip * width) / length, width: width / length, flags, least, greatest };
    });
  }

  paint(context, view, width, height) {
    [this.least, this.greatest] = this.extremes(view.x, view.x + view.columns);
    const margin = 7;
    const heightOf = (value) =>
      margin + (1 - fractionOf(value, this.least, this.greatest)) * (height - 2 * margin);
    const strips = this.stripsOf(view, width);
    context.fillStyle = `rgb(${themeColour("panel")})`;
    context.fillRect(0, 0, width, height);
    this.paintFlags(context, strips, height);
    context.fillStyle = `rgb(${themeColour("border")})`;
    if (this.least < 0 && this.greatest > 0) context.fillRect(0, Math.round(heightOf(0)), width, 1);

    context.strokeStyle = context.fillStyle = `rgb(${themeColour("accent")})`;
    Object.assign(context, { lineWidth: 1.5, lineJoin: "round" });
    context.beginPath();
    const isBlank = (strip) => !strip || strip.least > strip.greatest;
    strips.forEach((strip, at) => {
      if (isBlank(strip)) return;
      const x = strip.left + strip.width / 2;
      context[isBlank(strips[at - 1]) ? "moveTo" : "lineTo"](x, heightOf(strip.least));
      context.lineTo(x, heightOf(strip.greatest));
      if (strip.width >= 5 || isBlank(strips[at - 1]))
        context.fillRect(x - 1.5, heightOf(strip.least) - 1.5, 3, 3);
    });
    context.stroke();
  }

  // What is left clear shows the frame's hatching.
  paintFlags(context, strips, height) {
    for (const [flag, name] of [[isUnwritten], [isInfinite, "infinite"], [isNaNCell, "nan"]]) {
      if (name) context.fillStyle = `rgb(${themeColour(name)})`;
      for (const { left, width } of strips.filter(({ flags }) => flags & flag)) {
        const covered = Math.max(Math.ceil(width + (left % 1)), 2);
        context[name ? "fillRect" : "clearRect"](Math.floor(left), 0, covered, height);
      }
    }
  }
}
