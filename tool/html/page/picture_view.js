// One buffer after one launch, with the elements that findings name.

const mostFaultsListed = 8;

function faultsIn(picture, launchFindings) {
  const isInBuffer = ({ object, space, offset }) =>
    object === picture.name &&
    ["global", "constant"].includes(space) &&
    Number.isSafeInteger(offset);
  return launchFindings.filter(isInBuffer).map((finding) => ({
    number: numberOf(finding),
    index: Math.floor(finding.offset / picture.element_bytes),
  }));
}

// An index outside the buffer is pinned to the nearer end.
function pinOf({ index, number }, cells) {
  const last = cells.picture.elements - 1;
  const style = index < 0 ? "before" : index > last ? "after" : "inside";
  return {
    ...cells.cellOf(clamp(index, 0, last)),
    style: `fault.${findings[number].severity}.${style}`,
  };
}

function drawFaults(picture, faults) {
  const links = faults.slice(0, mostFaultsListed).map(({ number, index }) => {
    const side =
      index < 0 ? ", before the start" : index >= picture.elements ? ", past the end" : "";
    const { kind, severity } = findings[number];
    const words = [`${kind} at `, make("code", `${picture.name}[${index}]`), side];
    const link = make("a", { href: addressOf("findings", number) }, words);
    return swatch(`ring.${severity}`, link);
  });
  const more = faults.length - links.length;
  return [links, more > 0 && `and ${grouped(more)} more`];
}

function drawLegend(picture, subject, faults) {
  const block = picture.block.filter((side) => side > 1).join(" × ");
  return make(
    "div.legend",
    subject.drawScale?.(),
    picture.nans > 0 && swatch("nan", `${grouped(picture.nans)} NaN`),
    picture.infinities > 0 && swatch("infinite", `${grouped(picture.infinities)} infinite`),
    picture.unwritten > 0 && swatch("unwritten", `${grouped(picture.unwritten)} unwritten`),
    !picture.is_exact && make("span", `A cell stands for ${block} elements.`),
    drawFaults(picture, faults),
  );
}

function drawControls(picture, choice, redraw) {
  const { channels, all_channels } = picture;
  const names = channels.map(({ name }) => name);
  const choose = (change) => redraw(Object.assign(choice, change));
  const rowLength = make("input.row-length", {
    type: "number",
    min: 0,
    placeholder: "none",
    value: picture.width || "",
    onchange: ({ target }) =>
      choose({ width: clamp(Math.floor(target.value) || 0, 0, picture.elements) }),
  });
  return make(
    "div.controls",
    names.length > 1 && menu("Part of the element", names, (channel) => choose({ channel })),
    all_channels > names.length && make("span", `of ${grouped(all_channels)} parts`),
    picture.is_exact && make("label", "Row length ", rowLength),
  );
}

function drawPicture(picture, launchFindings) {
  const title = make("h3", make("code", picture.name));
  if (picture.missing)
    return make(
      "section.card.picture",
      make("header", title),
      make("p.muted", `No picture: ${picture.missing}.`),
    );
  return later("section.card.picture", async () => {
    const values = new DataView(await unpack(picture.values).arrayBuffer());
    const flags = new Uint8Array(await unpack(picture.flags).arrayBuffer());
    const faults = faultsIn(picture, launchFindings);
    const body = make("div");
    const redraw = ({ channel, width }) => {
      const hasRows = width > 0 && width < picture.elements;
      const subject = new (hasRows ? HeatMap : Plot)(picture, values, flags, channel, width);
      const pins = faults.map((fault) => pinOf(fault, subject));
      fill(body, new Surface(subject, pins).element, drawLegend(picture, subject, faults));
    };
    const choice = { channel: 0, width: picture.width };
    redraw(choice);
    const size = `${grouped(picture.elements)} × ${picture.type}${picture.is_image ? " pixel" : ""}`;
    const about = make("span.muted", `${size}${picture.is_written ? "" : ", input"}`);
    return [make("header", title, about, drawControls(picture, choice, redraw)), body];
  });
}
