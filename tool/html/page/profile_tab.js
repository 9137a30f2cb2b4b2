// Time per kernel, and the counts as heat on the lines.

const profile = report.profile;

function duration(nanoseconds) {
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, each]) => nanoseconds >= each) ?? ["ns", 1];
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

const percent = (part, whole) => `${grouped((100 * part) / whole)}%`;

// Each of these gives a remark's words, and a `problem` if the model finds one.
function judgeLoop({ keyword, runs, trips, sampled_runs, least, most }) {
  const spread = sampled_runs > 0 && least !== most ? `, ${grouped(least)} to ${grouped(most)} in the sample` : "";
  return runs > 0 && { words: `\`${keyword}\` makes ${counted(trips / runs, "trip")} a run${spread}` };
}

function judgeBranch({ keyword, reached, taken, sampled, divergent }) {
  const facts = [
    taken !== undefined && `is taken ${percent(taken, reached)} of the time`,
    divergent > 0 && `splits the lanes in ${grouped(divergent)} of ${grouped(sampled)} sampled`,
  ].filter(Boolean);
  const words = `\`${keyword}\` ${facts.join(", and ")}`;
  return reached > 0 && facts.length > 0 && { words, problem: divergent > 0 && "divergence", weight: 1 + divergent / sampled };
}

function judgeAccess({ text, access, space, requests, cost, ideal, worst }) {
  if (cost <= ideal) return false;
  const [what, weight] = [`${access} of \`${text}\``, cost / ideal];
  if (space !== "local") {
    const words = `${what} takes ${grouped(cost / requests)} segments a request, where ${grouped(ideal / requests)} would do`;
    return { words, problem: "uncoalesced", weight, length: text.length };
  }
  const words = `${what} has a ${grouped(weight)}-way bank conflict${worst > weight ? ` on average, ${worst}-way at worst` : ""}`;
  return { words, problem: "bank conflict", weight, length: text.length };
}

function profileRemarks(source, { line, loops = [], branches = [], accesses = [] }) {
  const judged = [[loops, judgeLoop], [branches, judgeBranch], [accesses, judgeAccess]].flatMap(([entries, judge]) =>
    entries.map((entry) => ({ entry, ...judge(entry) })).filter(({ words }) => words),
  );
  return judged.map(({ entry, words, problem, weight, length }) => ({
    source,
    words,
    problem,
    weight,
    at: { file: source.file, line, column: problem ? entry.column : 0, length: length ?? entry.keyword.length },
    style: problem ? "warning" : "note",
    get text() {
      return [problem && make("b", `${problem}: `), prose(words)];
    },
  }));
}

function drawKernels(goTo) {
  const timeOf = (kernel) => kernel.device_time_ns.total;
  const whole = profile.kernels.reduce((sum, kernel) => sum + timeOf(kernel), 0);
  const rows = [...profile.kernels].sort((a, b) => timeOf(b) - timeOf(a)).map((kernel) => {
    const { name, launches, work_groups, work_items, timed_launches, gaps = [] } = kernel;
    const part = percent(timeOf(kernel), whole || 1);
    const share = make("div.share", { role: "img", "aria-label": part, title: part, style: `--share: ${part}` });
    const times = timed_launches > 0 ? [timeOf(kernel), timeOf(kernel) / timed_launches].map(duration) : ["–", "–"];
    const lacking = gaps.map((gap) => make("div.muted", `No ${gap.lacks} for ${counted(gap.launches, "launch", "launches")}: `, prose(gap.reason)));
    const title = kernel.source === undefined ? make("code", name) : button(".link", () => goTo(kernel), make("code", name));
    return [[title, lacking], ...[launches, work_groups, work_items].map(grouped), ...times, share];
  });
  return table(["Kernel", "Launches#", "Work-groups#", "Work-items#", "Device time#", "Per launch#", "Share"], rows);
}

// Counts span many powers of ten, so the heat goes by their square roots.
function drawHeat(row, count, most) {
  row.prepend(make("span.count", count !== undefined && grouped(count)));
  if (count === 0) row.classList.add("never");
  if (count > 0) row.style.setProperty("--heat", Math.sqrt(count / most).toFixed(3));
}

const drawProblemRow = ({ problem, at, words }) => [
  make("div.title", make("i.dot.warning"), make("b", problem), make("span.place", withoutFolder(`${at.file}:${at.line}`))),
  make("div.gist", words.replaceAll("`", "")),
];

function openProfile(panel) {
  const profiled = profile.sources.map(Source.of);
  const counts = new Map(profiled.map((source, at) => [source, new Map(profile.sources[at].lines.map((each) => [each.line, each.count]))]));
  const most = profile.sources.flatMap(({ lines }) => lines).reduce((greatest, { count }) => Math.max(greatest, count), 1);
  const remarks = profiled.flatMap((source, at) => profile.sources[at].lines.flatMap((line) => profileRemarks(source, line)));
  const view = new SourceView(profiled, (row, source, number) => drawHeat(row, counts.get(source).get(number), most));
  view.annotate(remarks);

  const problems = remarks.filter(({ problem }) => problem).sort((a, b) => b.weight - a.weight);
  const list = new ListBox("What the model finds", drawProblemRow, ({ source, at }) => view.show(source, at.line));
  const { lanes, banks, bank_bytes, segment_bytes } = profile.model;
  const model = `Divergence, conflicts and coalescing come from a sample of work-groups, and from a model of a device: ${lanes} lanes, ${banks} banks of ${bank_bytes} bytes, segments of ${segment_bytes} bytes.`;
  const heading = make("div.bar", make("b", problems.length > 0 ? "The model finds, worst first" : "The model finds nothing"));
  const kernels = make("div.kernels", drawKernels(({ source, line }) => view.show(profiled[source], line)));
  fill(
    panel,
    make("div.side-bar", heading, list.element, make("p.muted.model", model)),
    make("div.stack-up", kernels, profiled.length > 0 && view.element),
  );
  list.setItems(problems);
  if (problems.length > 0) list.choose(problems[0]);
  else if (profiled.length > 0) view.show(profiled[0]);
}
