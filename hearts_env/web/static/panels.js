// What stands beside the table: the rules, the scores and the account of a deal.

const note = (...parts) => element("p", "note", ...parts);

function drawRules({ name, goal, differences, topics }) {
  byId("variant").textContent = `${name}: ${goal}`;
  const unusual = differences.length ? [["Unlike ordinary Hearts", differences.join(" ")]] : [];
  const entries = [...unusual, ...topics].map(([topic, words]) =>
    element("p", "rule", element("b", "", `${topic}. `), words),
  );
  byId("rules").replaceChildren(element("h2", "", `Rules of ${name}`), ...entries);
}

function moonMark() {
  const mark = element("span", "moon", shape("moon", ""));
  return Object.assign(mark, { role: "img", title: "Shot the moon", ariaLabel: "Shot the moon" });
}

/**
 * The deals of a match that were scored by the time of `scene`, with a column for each seat or pair.
 * With `onDeal`, each deal's number is a button.
 */
function scoreSheet(scene, { start, sheet }, onDeal) {
  const row = (tag, label, cells) =>
    element(
      "tr",
      "",
      element("th", "", label),
      ...scene.sides.map((_, side) => element(tag, "", cells[side])),
    );
  const rows = sheet
    .slice(0, scene.finished ? scene.deal : scene.deal - 1)
    .map(({ points, moon }, index) => {
      const deal = index + 1;
      const title = `Review deal ${deal}`;
      const made = row("td", onDeal ? button(deal, () => onDeal(deal), { title }) : deal, points);
      if (moon !== null) made.children[moon + 1].prepend(moonMark());
      return made;
    });
  if (start.some(Boolean)) rows.unshift(row("td", "Start", start));
  const scores = scene.seats.map((seat) => seat.score);
  const totals = row("td", "Total", scores);
  for (const winner of scene.winners) totals.children[winner + 1]?.classList.add("winner");
  const names = scene.seats.slice(0, scene.sides.length).map(({ name, partner }) => {
    return element("span", "", partner === null ? name : `${name}\n& ${scene.seats[partner].name}`);
  });
  const parts = [element("thead", "", row("th", "Deal", names)), element("tbody", "", ...rows)];
  const table = element("table", "sheet", ...parts, element("tfoot", "", totals));
  table.classList.toggle("crowded", names.length > 4);
  return table;
}

/**
 * A deal's pass, tricks and result. `onTrick(number)` is called when a trick is chosen, and
 * `flagOf(number)` says what mistakes it has, if any.
 */
function drawAccount(scene, { heading, passes, tricks, notes, result }, onTrick, flagOf) {
  const line = (...parts) => element("p", "", ...parts);
  const rows = tricks.map((trick, index) => {
    const points = trick.winner !== null && trick.points ? counted(trick.points, "pt") : "";
    const plays = element("span", "plays", ...namedPlays(scene, trick));
    const cells = [element("span", "", index + 1), plays];
    const link = element("button", "row trick-row", ...cells, element("span", "points", points));
    plays.style.setProperty("--columns", scene.seats.length > 4 ? 3 : scene.seats.length);
    if (flagOf(index + 1)) link.append(element("span", "flag hurt", flagOf(index + 1)));
    link.addEventListener("click", () => onTrick(index + 1));
    return link;
  });
  byId("account").replaceChildren(
    element("h2", "", heading),
    ...passes.map((passed) => line(...phrase(passed))),
    ...notes.map((text) => line(text)),
    ...rows,
    note("▸ marks the card led, and a ring the one that won."),
    line(element("b", "", result)),
  );
}

function markCurrent(rows, isCurrent) {
  rows.forEach((row, index) => (row.ariaCurrent = String(isCurrent(row, index))));
}
