// The questions that a live game stops for. Each resolves to its answer, or to "" if dismissed.

function answerOf(dialog, focused) {
  dialog.returnValue = "";
  dialog.showModal();
  focused.focus({ preventScroll: true });
  // The title and the buttons stay in sight, and a long score sheet shows its totals.
  dialog.querySelector(".sheet")?.scrollIntoView({ block: "end" });
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue)));
}

/** A deal's or the match's result. The answer may be "review" or "again". */
function showResult(scene, match) {
  const [dialog, over] = [byId("result"), scene.phase === "over"];
  const title = over ? scene.status : scene.moon || `Deal ${scene.deal} is scored`;
  byId("result-title").textContent = title;
  const remarks = scene.remarks.map((remark) => element("p", "", `${remark}.`));
  byId("result-remarks").replaceChildren(...remarks);
  byId("result-sheet").replaceChildren(scoreSheet(scene, match));
  const choice = (id, label, answer, primary) =>
    button(label, () => dialog.close(answer), { id, primary });
  const buttons = [
    choice("look-back", `Review the ${over ? "match" : "deal"}`, "review"),
    choice("proceed", over ? "Close" : "Next deal", "", !over),
    ...(over ? [choice("again", "New match", "again", true)] : []),
  ];
  byId("result-buttons").replaceChildren(...buttons);
  return answerOf(dialog, buttons.at(-1));
}

/** The variant and the opponents' level of a new match, from the server's choices. */
async function chooseMatch({ variants, levels, level }, record) {
  const [games, strengths] = [byId("setup-variant"), byId("setup-level")];
  games.replaceChildren(...optionElements(variants.map(({ value, name }) => [value, name])));
  const named = levels.map(([word, policy]) => [word, `${capitalised(word)} (${policy})`]);
  strengths.replaceChildren(...optionElements(level ? named : [["", "As now"], ...named]));
  strengths.value = level;
  games.onchange = () => {
    const { differences, topics } = variants[games.selectedIndex];
    const unusual = `Unlike ordinary Hearts: ${differences.join(" ")}`;
    const usual = [topics.Cards, topics.Scoring, topics.Winning].join("\n");
    byId("setup-rules").textContent = differences.length ? unusual : usual;
  };
  games.onchange();
  byId("setup-note").textContent = `The present match stays saved as ${record}.`;
  const answer = await answerOf(byId("setup"), byId("deal"));
  return answer && { variant: games.value, level: strengths.value };
}
