// The masthead and the tabs. A tab is drawn when it is first opened; `open` may give a function that
// shows one of its entries.

const tabs = [
  { name: "findings", title: "Findings", count: findings.length, open: openFindings },
  profile && { name: "profile", title: "Profile", open: openProfile },
  data.launches.length > 0 && { name: "buffers", title: "Buffers", open: openBuffers },
  printedLines > 0 && { name: "prints", title: "Prints", count: printedLines, open: openPrints },
  { name: "summary", title: "Summary", open: openSummary },
].filter(Boolean);

function firstTab() {
  const { errors, launches } = report.summary;
  const clean = report.failures.length > 0 || launches === 0 ? "summary" : "buffers";
  const name = profile && errors === 0 ? "profile" : findings.length > 0 ? "findings" : clean;
  return tabs.find((tab) => tab.name === name) ?? tabs[0];
}

function followAddress() {
  clearTimeout(addressTimer);
  const [name, entry] = location.hash.slice(1).split("/");
  const chosen = tabs.find((tab) => tab.name === name) ?? firstTab();
  for (const tab of tabs) {
    tab.panel.hidden = tab !== chosen;
    tab.button.setAttribute("aria-selected", tab === chosen);
    tab.button.tabIndex = tab === chosen ? 0 : -1;
  }
  chosen.showEntry ??= chosen.open(chosen.panel) ?? (() => {});
  chosen.showEntry(entry - 1);
}

function goToTab(tab) {
  location.hash = tab.name;
  followAddress();
  tab.button.focus();
}

function drawTabs() {
  tabs.forEach((tab, at) => {
    const onkeydown = ({ key }) => {
      const next = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[key];
      if (next !== undefined) goToTab(tabs.at(next % tabs.length));
    };
    const [id, panelId] = [`tab-${tab.name}`, `panel-${tab.name}`];
    const roles = { id, role: "tab", "aria-controls": panelId, onkeydown };
    const tally = tab.count > 0 && make("span.tally", grouped(tab.count));
    tab.button = button("", () => goToTab(tab), roles, tab.title, tally);
    tab.panel = make("div.panel", { id: panelId, role: "tabpanel", "aria-labelledby": id });
    document.getElementById("tabs").append(tab.button);
    document.getElementById("panels").append(tab.panel);
  });
}

function drawMasthead() {
  const { errors, warnings, launches, skipped_launches } = report.summary;
  document.title = `${data.title} – kcheck`;
  document.getElementById("title").textContent = data.title;
  fill(
    document.getElementById("verdict"),
    errors > 0 && make("span.badge.error", counted(errors, "error")),
    warnings > 0 && make("span.badge.warning", counted(warnings, "warning")),
    errors + warnings === 0 && launches > 0 && make("span.badge.clean", "nothing found"),
    make("span.muted", `in ${counted(launches - skipped_launches, "launch", "launches")}`),
    shortfalls().map((words) => make("a.badge.warning", { href: "#summary" }, words)),
  );
}

// The page follows the system until the button is pressed.
function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const toggle = document.getElementById("theme");
  const setDark = (isDark) => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    toggle.textContent = isDark ? "Light" : "Dark";
    toggle.onclick = () => setDark(!isDark);
    for (const canvas of document.querySelectorAll("canvas"))
      canvas.dispatchEvent(new Event("repaint"));
  };
  system.onchange = () => setDark(system.matches);
  setDark(system.matches);
}

function pressShortcut(event) {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey)
    return;
  const filter = document.querySelector(".panel:not([hidden]) .filter");
  if (event.key === "/" && filter) filter.focus();
  else if (tabs[event.key - 1]) goToTab(tabs[event.key - 1]);
  else return;
  event.preventDefault();
}

offerThemes();
drawMasthead();
drawTabs();
addEventListener("hashchange", followAddress);
addEventListener("keydown", pressShortcut);
followAddress();
document.querySelector(".panel:not([hidden]) .list")?.focus({ focusVisible: false });
