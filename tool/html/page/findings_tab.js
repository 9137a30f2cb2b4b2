// The list of findings, the source, and the chosen finding's details.

const firstPlace = (finding) => finding.locations.find((at) => at.file);

// By source and line. This also makes the sources of which only quoted lines are known.
function indexFindings() {
  const bySource = new Map();
  for (const finding of findings) {
    for (const { location: at } of finding.notes) if (at) sourceOf(at);
    for (const at of finding.locations.filter(({ file }) => file)) {
      const source = sourceOf(at);
      if (!bySource.has(source)) bySource.set(source, new Map());
      const lines = bySource.get(source);
      lines.set(at.line, (lines.get(at.line) ?? new Set()).add(finding));
    }
  }
  return bySource;
}

function drawFindingRow(finding) {
  const at = firstPlace(finding);
  const dot = make(`i.dot.${finding.severity}`, { role: "img", "aria-label": finding.severity });
  return drawItemLines(dot, finding.kind, at && drawPlace(at), finding.message.replaceAll("`", ""));
}

// A line's dot goes through its findings.
function drawDot(here, list) {
  const next = () => list.choose(here[(here.indexOf(list.chosen) + 1) % here.length]);
  const label = [...new Set(here.map(({ kind }) => kind))].join(", ");
  const attributes = { title: label, "aria-label": label, tabindex: -1 };
  return button(`.dot.${here[0].severity}`, next, attributes);
}

function drawFilter(list) {
  const tally = make("span.muted", { role: "status" });
  const texts = findings.map(({ severity, kind, kernel, message, locations }) =>
    [severity, kind, kernel, message, ...locations.map(placeName)].join(" "),
  );
  const box = filterBox("Filter findings", (passes) => {
    const kept = findings.filter((_, at) => passes(texts[at]));
    tally.textContent =
      kept.length < findings.length ? `${grouped(kept.length)} of ${grouped(findings.length)}` : "";
    list.setItems(kept);
    if (!kept.includes(list.chosen)) list.choose(kept[0]);
  });
  return make("div.bar", box, tally);
}

function drawNoFindings(panel) {
  const view = new SourceView(sources, () => {});
  const words =
    report.summary.launches > 0
      ? "Nothing was found."
      : "No launch was seen, so nothing was checked.";
  const more =
    shortfalls().length > 0 && make("a", { href: "#summary" }, "Not everything was checked.");
  const headline = make("div.headline", make("h2", words), more);
  fill(panel, make("div.stack-up", headline, sources.length > 0 && view.element));
  if (sources.length > 0) view.show(sources[0]);
}

function openFindings(panel) {
  if (findings.length === 0) return drawNoFindings(panel);
  const bySource = indexFindings();
  const headline = make("div.headline");
  const detail = make("aside.detail", { "aria-label": "Details" });
  const view = new SourceView(sources, (row, source, number) => {
    const here = bySource.get(source)?.get(number);
    row.prepend(make("span.margin", here && drawDot([...here], list)));
  });
  const goTo = (at) => view.show(sourceOf(at), at.line);
  const list = new ListBox("Findings", drawFindingRow, (finding) => {
    keepAddress("findings", numberOf(finding));
    fill(headline, drawHeadline(finding));
    fill(detail, drawDetail(finding, goTo), omissionsFrom("sources"));
    view.annotate(remarksOf(finding));
    view.element.hidden = !firstPlace(finding);
    if (firstPlace(finding)) goTo(firstPlace(finding));
  });
  fill(
    panel,
    make("div.side-bar", drawFilter(list), list.element),
    make("div.stack-up", headline, make("div.split", view.element, detail)),
  );
  list.setItems(findings);
  return (entry) => list.choose(findings[entry] ?? list.chosen ?? findings[0]);
}
