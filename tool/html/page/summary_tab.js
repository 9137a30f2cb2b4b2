// The totals, and all that was not checked or not shown.

// As the text report's last line has them.
function shortfalls() {
  const { unchecked_launches, unchecked_sites } = report.summary;
  return [
    unchecked_launches > 0 &&
      `${counted(unchecked_launches, "launch", "launches")} not fully checked`,
    unchecked_sites > 0 && `${counted(unchecked_sites, "place")} not checked`,
    report.failures.length > 0 && counted(report.failures.length, "failure"),
  ].filter(Boolean);
}

function drawTotals() {
  const names = {
    errors: "Errors",
    warnings: "Warnings",
    suppressed: "Suppressed",
    programs: "Programs",
    launches: "Launches",
    skipped_launches: "Skipped launches",
    unchecked_launches: "Unchecked launches",
    unchecked_sites: "Unchecked places",
    dropped_prints: "Lost prints",
  };
  const totals = Object.entries(names).map(([field, name]) => {
    const total = report.summary[field];
    const shape = total ? "div.card" : "div.card.muted";
    return make(shape, make("dt", name), make("dd", grouped(total)));
  });
  return make("dl.totals", totals);
}

function openSummary(panel) {
  const part = (title, headings, entries, rowOf) =>
    entries.length > 0 && card(title, table(headings, entries.map(rowOf)));
  const place = (at) => at && [placeName(at), excerpt(at, "note")];
  const unused = report.suppressions.filter(({ used }) => !used);
  const sheet = make(
    "div.scroll.parts",
    { tabindex: 0, role: "region", "aria-label": "Summary" },
    drawTotals(),
    report.checks_left_out.length > 0 &&
      make("p.notice", `Checks left out: ${report.checks_left_out.join(", ")}.`),
    ["sources", "launches", "prints"].map(omissionsFrom),
    part("Failures", ["What went wrong", "Where"], report.failures, (each) => [
      make("pre", each.message),
      place(each.location),
    ]),
    part("Not checked", ["Kernel", "Why", "Where", "Times#"], report.unchecked, (each) => [
      each.kernel,
      prose(each.reason),
      place(each.location),
      grouped(each.count),
    ]),
    part(
      "Suppressed",
      ["Kind", "Finding", "Where", "Suppressed by"],
      report.suppressed,
      ({ finding, by }) => [
        finding.kind,
        prose(finding.message),
        place(firstPlace(finding)),
        by.map((at) => make("div", placeName(at))),
      ],
    ),
    part("Suppressions without effect", ["Where", "Why"], unused, (each) => [
      place(each.location),
      prose(each.problem ?? "it matched no finding"),
    ]),
    part(
      "Accesses",
      ["Kernel", "Form", "Launches#", "Proven#", "Checked#", "Unchecked#"],
      report.stats ?? [],
      ({ kernel, form, launches, accesses }) => [
        kernel,
        form,
        ...[launches, accesses.proven, accesses.checked, accesses.unchecked].map(grouped),
      ],
    ),
  );
  fill(panel, make("div.stack-up", sheet));
}
