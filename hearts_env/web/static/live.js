// Playing against the server, which decides everything: this file only shows scenes and asks.

// Milliseconds at the normal pace.
const CARD_PAUSE = 550;
const NEW_CARDS_PAUSE = 1300;
const TRICK_PAUSE = 1300;
const SWEEP_PAUSE = 300;

async function ask(route, body) {
  const sending = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(
    `api/${route}`,
    body && { ...sending, body: JSON.stringify(body) },
  ).catch(() => {
    throw new Error("The server cannot be reached. The game is saved up to its last move.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const choiceLabel = (action) =>
  ({ add: "Add it to the others", subtract: "Subtract it from my total" })[action] ?? `Pass ${action}`;

class LiveGame {
  state = null;
  picks = [];
  busy = false;

  get scene() {
    return this.state.scenes.at(-1);
  }

  async load() {
    this.state = await ask("state");
    this.offerTurn();
  }

  /** Do one thing at a time. After a failure, catch up with the server and say what went wrong. */
  async attempt(task) {
    if (this.busy) return;
    this.busy = true;
    byId("table").ariaBusy = "true";
    try {
      await task();
    } catch (error) {
      await this.load().catch(() => this.state && this.offerTurn());
      warn(error.message);
    } finally {
      this.busy = false;
      byId("table").ariaBusy = "false";
    }
  }

  offerTurn() {
    const { scene } = this;
    this.picks = [];
    drawTable(scene, { cleared: scene.phase !== "over", onCard: (card) => this.touch(card) });
    this.drawSheet(scene);
    byId("saved").textContent = `Saved after every move as\n${this.state.record}`;
    byId("controls").replaceChildren(...this.controls());
    if (scene.phase === "play") say(scene.trick && !trickIsFull(scene) ? "Your turn" : "Your lead");
    const choices = scene.legal.filter((action) => !isCard(action));
    const buttons = choices.map((action) =>
      button(choiceLabel(action), () => this.move([action]), {
        id: `choose-${action}`,
        primary: true,
      }),
    );
    if (buttons.length) byId("trick").replaceChildren(element("div", "choices", ...buttons));
    if (scene.phase === "pass") {
      const label = `Pass ${scene.pass_direction}`;
      const pass = button(label, () => this.pass(), { id: "pass", primary: true, disabled: true });
      byId("trick").replaceChildren(element("div", "choices", pass));
      this.drawPicks();
    }
    bindKeys("← → choose a card, Enter pick or play it\nP pass, H hint", {
      arrowleft: () => this.moveFocus(-1),
      arrowright: () => this.moveFocus(1),
      p: () => this.pass(),
      h: () => this.hint(),
    });
    this.targets()[0]?.focus({ preventScroll: true });
  }

  controls() {
    if (this.scene.phase !== "over") return [button("Hint", () => this.hint(), { id: "hint" })];
    const again = () => this.send("next_match", {});
    return [
      button("Review the match", () => this.review(null), { id: "review-match" }),
      button("New match", again, { id: "new-match", primary: true }),
    ];
  }

  drawSheet(scene) {
    const sheet = scoreSheet(scene, this.state.sheet, (deal) => this.review(deal));
    const reviewable = sheet.tBodies[0].rows.length > 0;
    const note = element("p", "note", "Choose a deal's number to review it.");
    byId("sheet").replaceChildren(sheet, ...(reviewable ? [note] : []));
  }

  /** What the arrow keys move between. */
  targets() {
    const cards = ["pass", "play"].includes(this.scene.phase);
    return [...document.querySelectorAll(cards ? "#hand button:not(.illegal)" : ".choices button")];
  }

  moveFocus(direction) {
    const targets = this.targets();
    targets.at((targets.indexOf(document.activeElement) + direction) % targets.length)?.focus();
  }

  touch(card) {
    if (this.busy) return;
    const objection = this.state.objections[card];
    if (objection) return warn(objection);
    if (this.scene.phase !== "pass") return this.move([card]);
    const others = this.picks.filter((pick) => pick !== card);
    // One pick too many puts back the earliest.
    this.picks =
      others.length < this.picks.length ? others : [...others, card].slice(-this.state.due);
    this.drawPicks();
  }

  drawPicks() {
    const missing = this.state.due - this.picks.length;
    markCards("picked", [...this.picks, ...this.scene.seats[this.scene.viewer].passed]);
    for (const face of this.targets()) face.ariaPressed = String(face.classList.contains("picked"));
    byId("pass").disabled = missing > 0;
    say(
      missing
        ? `Choose ${counted(missing, this.picks.length ? "more card" : "card")} to pass`
        : "Ready",
    );
  }

  pass() {
    if (this.scene.phase === "pass" && this.picks.length === this.state.due) this.move(this.picks);
  }

  move(actions) {
    this.send("move", { actions });
  }

  send(route, body) {
    this.attempt(async () => {
      const before = this.scene;
      this.state = await ask(route, { ...body, version: this.state.version });
      const wantsReview = await this.playBack(before, this.state.scenes);
      this.offerTurn();
      if (wantsReview) await this.openReview(wantsReview.deal);
    });
  }

  hint() {
    if (this.scene.phase === "over") return;
    this.attempt(async () => {
      const { actions, coach } = await ask("hint", { version: this.state.version });
      markCards("hinted", actions);
      say(`${coach} would choose `, ...actions.map(chip));
    });
  }

  review(deal) {
    this.attempt(() => this.openReview(deal));
  }

  async openReview(deal) {
    say("Reviewing: this can take a few seconds a deal…");
    new Replay(await ask("review", { deal }), () => this.offerTurn());
  }

  /** Show the scenes that follow `before`. Returns the review asked for on the way, if any. */
  async playBack(before, scenes) {
    for (const control of byId("controls").children) control.disabled = true;
    const latestCard = (scene) => scene.trick?.plays.at(-1)[1];
    for (const scene of scenes) {
      const fresh = latestCard(scene) !== latestCard(before);
      // Whose turn comes next is shown only once the finished trick has been read.
      const held = trickIsFull(scene) ? { ...scene, turn: null } : scene;
      drawTable(held, { arriving: fresh, cleared: !fresh });
      if (trickIsFull(scene) && fresh) await this.collectTrick(scene);
      else if (scene !== scenes.at(-1))
        await pause(before.phase === "pass" ? NEW_CARDS_PAUSE : CARD_PAUSE);
      const wantsReview = scene.finished && (await this.showResult(scene));
      if (wantsReview) return wantsReview;
      before = scene;
    }
    return null;
  }

  async collectTrick(scene) {
    say(trickResult(scene));
    await pause(TRICK_PAUSE);
    sweepTrick(scene);
    await pause(SWEEP_PAUSE);
  }

  showResult(scene) {
    const [dialog, over] = [byId("result"), scene.phase === "over"];
    const moon = scene.moon && `${scene.moon}!`;
    byId("result-title").textContent = over
      ? `${moon} ${scene.status}`
      : moon || `Deal ${scene.deal} is scored`;
    const rebates = scene.rebates.map((rebate) => element("p", "note", rebate));
    byId("result-sheet").replaceChildren(scoreSheet(scene, this.state.sheet), ...rebates);
    this.drawSheet(scene);
    const proceed = button(over ? "Close" : "Next deal", () => dialog.close(), {
      id: "proceed",
      primary: true,
    });
    const review = button(`Review the ${over ? "match" : "deal"}`, () => dialog.close("review"), {
      id: "look-back",
    });
    byId("result-buttons").replaceChildren(review, proceed);
    dialog.returnValue = "";
    dialog.showModal();
    proceed.focus();
    return new Promise((done) => {
      dialog.onclose = () => done(dialog.returnValue ? { deal: over ? null : scene.deal } : null);
    });
  }
}
