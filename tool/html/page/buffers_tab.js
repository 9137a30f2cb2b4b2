// The pictured launches, and the chosen one's buffers.

const rangeOf = (launch) => launch.global.slice(0, launch.dimensions).map(grouped).join(" × ");

function drawLaunchRow(launch) {
  const severities = launch.findings.map(
    (each) => findings[findingNumbers.get(identity(each))].severity,
  );
  const worst = ["error", "warning"].find((severity) => severities.includes(severity)) ?? "clean";
  const found = severities.length > 0 ? `, ${counted(severities.length, "finding")}` : "";
  return [
    make(
      "div.title",
      make(`i.dot.${worst}`),
      make("b", launch.kernel),
      make("span.place", `launch ${grouped(launch.number)}`),
    ),
    make("div.gist", `${rangeOf(launch)} work-items${found}, ${withoutFolder(launch.file)}`),
  ];
}

function openBuffers(panel) {
  const [headline, gallery] = [make("div.headline"), make("div.gallery")];
  const list = new ListBox("Launches", drawLaunchRow, (launch) => {
    keepAddress("buffers", data.launches.indexOf(launch));
    const title = make(
      "h2",
      "The buffers of ",
      make("code", launch.kernel),
      ` after launch ${grouped(launch.number)}`,
    );
    fill(headline, title, omissionsFrom("launches"));
    const writtenFirst = [...launch.pictures].sort((a, b) => !!b.is_written - !!a.is_written);
    fill(
      gallery,
      writtenFirst.map((picture) => drawPicture(picture, launch.findings)),
    );
  });
  fill(panel, make("div.side-bar", list.element), make("div.stack-up", headline, gallery));
  list.setItems(data.launches);
  return (entry) => list.choose(data.launches[entry] ?? list.chosen ?? data.launches[0]);
}
