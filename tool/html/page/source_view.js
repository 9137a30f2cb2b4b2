// A source with a margin, marked stretches, and remarks below its lines.

const linesPerPiece = 100;
const piecesDrawnAtOnce = 20; // The browser's search finds only what is drawn.

class SourceView {
  // `decorate(row, source, number)` may add to each line's row.
  constructor(all, decorate) {
    Object.assign(this, { all, decorate, remarks: new Map() });
    const files = all.map((each) => each.file);
    this.chooser = menu("Source", files, (at) => this.show(all[at]));
    this.aside = make("span.muted");
    this.scroller = make("div.lines", { tabindex: 0, role: "region", "aria-label": "Source text" });
    const bar = make("div.bar", this.chooser, this.aside);
    this.element = make("section.source.stack-up", bar, this.scroller);
    const onshow = (entries) =>
      entries.forEach((entry) => entry.isIntersecting && entry.target.draw());
    this.observer = new IntersectionObserver(onshow, {
      root: this.scroller,
      rootMargin: "600px",
    });
  }

  // A remark has `source`, `at` and `style`, and may have `text`.
  annotate(remarks) {
    const before = this.remarks;
    this.remarks = groupBy(remarks, (remark) => remark.at.line);
    for (const number of new Set([...before.keys(), ...this.remarks.keys()]))
      this.rows?.get(number)?.replaceWith(this.drawRow(number));
  }

  show(source, line = 0) {
    if (source !== this.source) this.open(source);
    this.scroller.querySelector(".current")?.classList.remove("current");
    this.pieceOf.get(line)?.draw();
    const row = this.rows.get(line);
    row?.classList.add("current");
    const top = row ? row.offsetTop - this.scroller.scrollTop : -1;
    if (top < 0 || top > this.scroller.clientHeight * 0.75)
      this.scroller.scrollTop = row ? row.offsetTop - this.scroller.clientHeight / 3 : 0;
  }

  open(source) {
    this.source = source;
    this.rows = new Map();
    this.pieceOf = new Map();
    this.chooser.selectedIndex = this.all.indexOf(source);
    this.aside.textContent =
      source.extent === "quoted" ? "Only the lines that the report quotes are known." : "";
    this.observer.disconnect();
    const numbers = Object.keys(source.lines).map((index) => Number(index) + 1);
    const pieces = inPieces(numbers, linesPerPiece, (some) => this.makePiece(some));
    this.scroller.style.setProperty("--digits", Math.max(String(source.lines.length).length, 2));
    fill(this.scroller, pieces);
    for (const piece of pieces)
      if (pieces.length <= piecesDrawnAtOnce) piece.draw();
      else this.observer.observe(piece);
  }

  makePiece(numbers) {
    const piece = make("div");
    piece.style.minHeight = `calc(${numbers.length} * var(--line))`;
    const drawRows = () => numbers.map((number) => this.drawRow(number));
    piece.draw = () => piece.firstChild || fill(piece, drawRows());
    for (const number of numbers) this.pieceOf.set(number, piece);
    return piece;
  }

  drawRow(number) {
    const source = this.source;
    const remarks = (this.remarks.get(number) ?? []).filter((remark) => remark.source === source);
    const marks = remarks
      .filter(({ at }) => at.column > 0)
      .map(({ at, style }) => ({ ...at, style }));
    const row = make(
      "div.row",
      { "data-line": number },
      make("span.line-number", number),
      make(
        "div.body",
        drawCode(source.lines[number - 1], marks, source.startsInComment(number)),
        remarks.map(({ text, style }) => text && make(`div.remark.${style}`, text)),
      ),
    );
    this.decorate(row, source, number);
    this.rows.set(number, row);
    return row;
  }
}
