// Small helpers. Users' text reaches the page only through `make`, as text nodes and attributes.

// `shape` is a tag with classes, such as "div.card.wide". Attributes that start with `on` listen.
function make(shape, ...parts) {
  const [tag, ...classes] = shape.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part === undefined || part === null || part === false) continue;
    if (part.constructor !== Object) element.append(part);
    else
      for (const [name, value] of Object.entries(part))
        if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
        else element.setAttribute(name, value);
  }
  return element;
}

function fill(element, ...parts) {
  element.replaceChildren();
  for (const part of parts.flat(Infinity)) if (part) element.append(part);
}

// An element whose contents have to be unpacked first.
function later(shape, produce) {
  const element = make(shape, { "aria-busy": true });
  produce()
    .catch((error) => make("p.notice", `This could not be drawn: ${error.message}`))
    .then((contents) => {
      fill(element, contents);
      element.removeAttribute("aria-busy");
    });
  return element;
}

const button = (shape, onclick, ...parts) =>
  make(`button${shape}`, { type: "button", onclick }, parts);

const card = (title, ...parts) => make("section.card", make("header", make("h3", title)), parts);

function menu(label, names, onchoice) {
  const onchange = (event) => onchoice(event.target.selectedIndex);
  const options = names.map((name) => make("option", name));
  return make("select", { "aria-label": label, onchange }, options);
}

// `onfilter` gets a test for texts, which must hold every word that was typed.
function filterBox(label, onfilter) {
  const oninput = (event) => {
    const words = event.target.value.toLowerCase().split(" ");
    onfilter((text) => words.every((word) => text.toLowerCase().includes(word)));
  };
  return make("input.filter", { type: "search", placeholder: label, "aria-label": label, oninput });
}

// Headings that end in `#` are those of numbers.
function table(headings, rows) {
  const kinds = headings.map((heading) => (heading.endsWith("#") ? ".number" : ""));
  const head = headings.map((heading, at) => make(`th${kinds[at]}`, heading.replace("#", "")));
  const cellsOf = (row) => row.map((cell, at) => make(`td${kinds[at]}`, cell));
  const body = rows.map((row) => make("tr", cellsOf(row)));
  return make("table", make("thead", make("tr", head)), make("tbody", body));
}

// As the text report does, and also for what would turn a line's direction.
function printable(text) {
  const spell = (character) => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, 0);
  const hidden = /[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g;
  return text.replace(hidden, (character) => `<U+${spell(character)}>`);
}

// Messages quote code in backticks.
const prose = (text) =>
  printable(text)
    .split("`")
    .map((part, at) => (at % 2 ? make("code", part) : part));

const numberFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const grouped = (number) => numberFormat.format(number);
const counted = (count, one, many = `${one}s`) => `${grouped(count)} ${count === 1 ? one : many}`;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const coordinates = (item) => `(${item.join(",")})`;
const placeName = (at) => [at.file, at.line, at.column].filter(Boolean).join(":");
const withoutFolder = (place) => place.slice(place.lastIndexOf("/") + 1);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Calls `draw` with each piece of `items`, and gives the results.
function inPieces(items, size, draw) {
  const length = Math.ceil(items.length / size);
  return Array.from({ length }, (_, at) =>
    draw(items.slice(at * size, (at + 1) * size), at * size),
  );
}
