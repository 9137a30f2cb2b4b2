// A list to choose from, of which only the rows in sight exist.

const rowHeight = 62;
let listBoxes = 0;

// Where there is little room, the file's name gives way and the line stays.
const drawPlace = ({ file, line }) =>
  make("span.place", make("span", withoutFolder(file)), line > 0 && `:${line}`);

// The two lines of an item. `dot` gives its severity.
const drawItemLines = (dot, title, place, gist) => [
  make("div.title", dot, make("b", title), place),
  make("div.gist", gist),
];

class ListBox {
  constructor(label, drawItem, onchoice) {
    Object.assign(this, { drawItem, onchoice, items: [], name: `list${++listBoxes}` });
    this.sheet = make("div.sheet");
    this.element = make("div.list", this.sheet, {
      role: "listbox",
      tabindex: 0,
      "aria-label": label,
      onscroll: () => this.draw(),
      onkeydown: (event) => this.press(event),
    });
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  setItems(items) {
    this.items = items;
    this.sheet.style.height = `${items.length * rowHeight}px`;
    this.draw();
  }

  choose(item) {
    if (item === undefined || item === this.chosen) return;
    this.chosen = item;
    const top = this.items.indexOf(item) * rowHeight;
    const box = this.element;
    if (top >= 0) box.scrollTop = clamp(box.scrollTop, top + rowHeight - box.clientHeight, top);
    this.draw();
    this.onchoice(item);
  }

  press(event) {
    const page = Math.floor(this.element.clientHeight / rowHeight);
    const all = this.items.length;
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -all,
      End: all + 1,
    }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    this.choose(this.items[clamp(this.items.indexOf(this.chosen) + step, 0, all - 1)]);
  }

  draw() {
    const first = Math.max(Math.floor(this.element.scrollTop / rowHeight) - 4, 0);
    const end = first + Math.ceil(this.element.clientHeight / rowHeight) + 8;
    const rows = this.items.slice(first, end).map((item, at) => this.drawRow(item, first + at));
    fill(this.sheet, rows);
    const active = `${this.name}-${this.items.indexOf(this.chosen)}`;
    this.element.setAttribute("aria-activedescendant", active);
  }

  drawRow(item, index) {
    const row = make("div.option", this.drawItem(item), {
      id: `${this.name}-${index}`,
      role: "option",
      "aria-selected": item === this.chosen,
      "aria-posinset": index + 1,
      "aria-setsize": this.items.length,
      onclick: () => this.choose(item),
    });
    Object.assign(row.style, { top: `${index * rowHeight}px`, height: `${rowHeight}px` });
    return row;
  }
}
