// The numbers of a buffer's picture: see runtime/observers/capture/picture.h.

const [isUnwritten, isNaNCell, isInfinite] = [1, 2, 4];

function halfValue(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}

function readerOf(number) {
  if (number === "float16") return (bytes, at) => halfValue(bytes.getUint16(at, true));
  const method = `get${/int64/.test(number) ? "Big" : ""}${number[0].toUpperCase()}${number.slice(1)}`;
  return (bytes, at) => bytes[method](at, true);
}

// With as few digits as tell it from other values of its type.
function spell(value, number) {
  if (Object.is(value, -0)) return "-0";
  if (number === "float16") return String(Number(value.toPrecision(5)));
  if (number !== "float32") return String(value);
  for (let digits = 1; digits <= 9; ++digits) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value)
      return Math.abs(short) < 1e9 ? String(short) : short.toExponential();
  }
  return String(value);
}

function roughly(value) {
  if (Number.isInteger(value) && Math.abs(value) < 1e6) return String(value);
  const rounded = Number(value.toPrecision(3));
  return Math.abs(rounded) >= 1e6 || Math.abs(rounded) < 1e-3
    ? rounded.toExponential()
    : String(rounded);
}

// One channel of a picture, in rows of `width` elements; 0 is one row. HeatMap and Plot draw it.
class Cells {
  constructor(picture, values, flags, channel, width) {
    Object.assign(this, { picture, values, flags, channel });
    this.width = width || picture.elements;
    this.height = Math.ceil(picture.elements / this.width);
    this.sliceRows = width === picture.width ? picture.slice_rows : 0;
    this.columns = Math.ceil(this.width / picture.block[0]);
    this.rows = Math.ceil(this.height / picture.block[1]);
    this.count = flags.length / picture.channels.length;
    this.read = readerOf(picture.channels[channel].number);
    this.alongX = (x) => this.span(0, x);
  }

  flagsAt(cell) {
    return this.flags[cell * this.picture.channels.length + this.channel];
  }

  valueAt(cell) {
    const { element_bytes, channels } = this.picture;
    return this.read(this.values, cell * element_bytes + channels[this.channel].offset);
  }

  // `end` is 0 for the least of a cell's finite, written values and 1 for the greatest. With none,
  // the least is above the greatest.
  endAt(cell, end) {
    const { is_exact, channels } = this.picture;
    if (!is_exact)
      return this.values.getFloat32(4 * (2 * (cell * channels.length + this.channel) + end), true);
    return this.flagsAt(cell) ? (end ? -Infinity : Infinity) : Number(this.valueAt(cell));
  }

  extremes(from, to) {
    let [least, greatest] = [Infinity, -Infinity];
    for (let cell = from; cell < to; ++cell) {
      least = Math.min(least, this.endAt(cell, 0));
      greatest = Math.max(greatest, this.endAt(cell, 1));
    }
    return [least, greatest];
  }

  middleAt(cell) {
    return this.endAt(cell, 0) / 2 + this.endAt(cell, 1) / 2;
  }

  // The extremes without the few values, such as garbage, that lie so far out that all the others
  // would get one colour.
  usualExtremes(least, greatest) {
    const all = new Float64Array(this.count).map((_, cell) => this.middleAt(cell));
    const sorted = all.filter(Number.isFinite).sort();
    const few = Math.floor(sorted.length / 10);
    const [low, high] = [sorted[few], sorted.at(-1 - few)];
    const reach = 1000 * (high - low);
    if (!(reach > 0)) return [least, greatest];
    return [
      least >= low - reach ? least : sorted.find((value) => value >= low - reach),
      greatest <= high + reach ? greatest : sorted.findLast((value) => value <= high + reach),
    ];
  }

  span(axis, cell) {
    const size = this.picture.block[axis];
    return [cell * size, Math.min((cell + 1) * size, axis ? this.height : this.width) - 1];
  }

  cellOf(index) {
    const [across, down] = this.picture.block;
    return {
      x: Math.floor((index % this.width) / across),
      y: Math.floor(index / this.width / down),
    };
  }

  describe(x, y) {
    const { name, channels, is_exact } = this.picture;
    const cell = y * this.columns + x;
    if (cell >= this.count) return "past the end";
    const flags = this.flagsAt(cell);
    const channel = channels[this.channel];
    const [columns, rows] = [spanName(this.span(0, x)), spanName(this.span(1, y))];
    if (!is_exact) {
      const [least, greatest] = [0, 1].map((end) => this.endAt(cell, end));
      const held = [
        least <= greatest && `${spell(least, "float32")} to ${spell(greatest, "float32")}`,
        flags & isNaNCell && "NaN",
        flags & isInfinite && "infinite",
        flags & isUnwritten && "unwritten",
      ];
      const where =
        this.height > 1 ? `x ${columns}, y ${rows}` : `${name}[${columns}]${channel.name}`;
      return `${where}: ${held.filter(Boolean).join(", ")}`;
    }
    const value =
      flags & isUnwritten ? "is unwritten" : `= ${spell(this.valueAt(cell), channel.number)}`;
    const row = this.sliceRows ? `${y % this.sliceRows}, z ${Math.floor(y / this.sliceRows)}` : y;
    return `${name}[${cell}]${channel.name} ${value}${this.height > 1 ? ` at x ${x}, y ${row}` : ""}`;
  }
}

// Where `value` lies between the two, from 0 to 1. Halves keep the greatest doubles from overflowing.
const fractionOf = (value, least, greatest) =>
  greatest > least ? (value / 2 - least / 2) / (greatest / 2 - least / 2) || 0 : 0.5;
