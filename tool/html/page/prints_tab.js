// What the kernels printed, and the watches' values.

const prints = data.prints.map((print) => ({
  ...print,
  lines: print.text.replace(/\n$/, "").split("\n"),
}));
const printedLines = prints.reduce((sum, { lines }) => sum + lines.length, 0);

// The browser lays out only the pieces in sight.
function drawPrinted({ kernel, launch }, lines) {
  const pieces = inPieces(lines, 200, (some) => {
    const piece = make("pre", `${some.join("\n")}\n`);
    piece.style.containIntrinsicHeight = `auto calc(${some.length} * var(--line))`;
    return piece;
  });
  const when = make("span.muted", ` launch ${grouped(launch)}`);
  return make("section.printed", make("h3", make("code", kernel), when), pieces);
}

function openPrints(panel) {
  const tally = make("span.muted", { role: "status" });
  const sheet = make("div.scroll", { tabindex: 0, role: "region", "aria-label": "Prints" });
  const show = (passes) => {
    const kept = prints
      .map((print) => [print, print.lines.filter(passes)])
      .filter(([, lines]) => lines.length > 0);
    const count = kept.reduce((sum, [, lines]) => sum + lines.length, 0);
    tally.textContent =
      (count < printedLines ? `${grouped(count)} of ` : "") + counted(printedLines, "line");
    const sections = kept.map(([print, lines]) => drawPrinted(print, lines));
    fill(sheet, omissionsFrom("prints"), sections);
  };
  fill(panel, make("div.stack-up", make("div.bar", filterBox("Filter lines", show), tally), sheet));
  show(() => true);
}
