// Stepping through a record, with its review if there is one. The address keeps the place.

const MISTAKE_FLAG = "(!)";
const trickName = (trick) => (trick ? `Trick ${trick}` : "Pass");
const distinct = (values) => [...new Set(values)];

class Replay {
  at = null;
  timer = null;

  /** `onClose`, if given, leads back to a live game. */
  constructor(match, onClose) {
    Object.assign(this, { match, steps: match.steps, reviewed: match.reviewer !== null });
    if (match.label) document.title = `Hearts: ${match.label}`;
    drawRules(match.rules);
    this.drawControls(onClose);
    if (this.reviewed) drawMistakes(match, (index) => this.jump(index));
    this.showPanels(true);
    this.followAddress();
  }

  close() {
    this.stop();
    this.showPanels(false);
  }

  showPanels(shown) {
    document.body.classList.toggle("replaying", shown);
    byId("account").hidden = !shown;
    byId("review").hidden = !(shown && this.reviewed);
    const more = this.reviewed ? "Mistakes, tricks" : "Tricks";
    byId("more").textContent = `${more}, scores and rules ▾`;
  }

  drawControls(onClose) {
    const picker = (id, label, onPick) => {
      const made = Object.assign(element("select"), { id, ariaLabel: label });
      made.addEventListener("change", () => this.jump(onPick(Number(made.value))));
      return made;
    };
    const deals = picker("to-deal", "Deal", (deal) => this.find({ deal }));
    const numbers = distinct(this.steps.map(({ scene }) => scene.deal));
    deals.append(...optionElements(numbers.map((n) => [n, `Deal ${n}`])));
    const tricks = picker("to-trick", "Trick", (trick) => this.find({ deal: this.deal, trick }));

    const decides = (index) => "decision" in this.steps[index];
    const startsDeal = (index) => this.steps[index - 1]?.account !== this.steps[index].account;
    const step = (direction) => () => this.go(this.at + direction);
    const seek = (direction, wanted) => () => this.go(this.seek(direction, wanted) ?? this.at);
    const control = (id, label, title, onClick) => button(label, onClick, { id, title });
    const decisions = [
      control("earlier", "‹ Decision", "Previous decision", seek(-1, decides)),
      control("later", "Decision ›", "Next decision", seek(1, decides)),
    ];
    const stepping = [
      control("back", "‹", "Back a card", step(-1)),
      button("Play", () => this.togglePlay(), { id: "autoplay" }),
      control("forward", "›", "Forward a card", step(1)),
    ];
    const leave = onClose ? [button("Back to the game", onClose, { id: "close-review" })] : [];
    const middle = this.reviewed ? [decisions[0], ...stepping, decisions[1]] : stepping;
    byId("controls").replaceChildren(
      element("div", "buttons", ...leave, deals, tricks),
      element("div", "buttons stepping", ...middle),
    );
    const more = `${this.reviewed ? ", ↑ ↓ decision" : ""}${onClose ? ", Esc close" : ""}`;
    bindKeys(`← → step, PgUp PgDn deal, P play\nHome End${more}`, {
      arrowleft: step(-1),
      arrowright: step(1),
      pageup: seek(-1, startsDeal),
      pagedown: seek(1, startsDeal),
      ...(this.reviewed && { arrowup: seek(-1, decides), arrowdown: seek(1, decides) }),
      home: () => this.go(0),
      end: () => this.go(this.steps.length - 1),
      p: () => this.togglePlay(),
      escape: onClose,
    });
  }

  get deal() {
    return this.steps[this.at].scene.deal;
  }

  /** The places of a deal's steps, or of those of one of its tricks. */
  placesOf(deal, trick) {
    const fits = (step) => step.scene.deal === deal && step.trick === (trick ?? step.trick);
    return [...this.steps.keys()].filter((index) => fits(this.steps[index]));
  }

  /** Those of `placesOf` that are mistakes, costliest first. */
  mistakesAt(deal, trick) {
    const places = this.placesOf(deal, trick);
    return mistakesIn(this.steps).filter((index) => places.includes(index));
  }

  /** The step at an address, if any. Without a `step`, a trick shows its mistake or is whole. */
  find({ deal, trick, step }) {
    const where = [Number(deal), trick === undefined ? null : Number(trick)];
    const places = this.placesOf(...where);
    const mistake = trick === undefined ? undefined : this.mistakesAt(...where)[0];
    return places[step] ?? mistake ?? places.at(Number(trick) ? -1 : 0);
  }

  seek(direction, wanted) {
    let index = this.at + direction;
    while (this.steps[index] && !wanted(index)) index += direction;
    return this.steps[index] && index;
  }

  /** With no place in the address, open at the costliest mistake. */
  followAddress() {
    const index = this.find(readAddress()) ?? mistakesIn(this.steps)[0] ?? 0;
    if (index !== this.at) this.go(index);
  }

  /** A move that Back undoes. On a phone it may have been asked for from far below the table. */
  jump(index) {
    this.go(index, true);
    reveal(byId("table"));
  }

  go(index, remember = false) {
    this.stop();
    if (this.steps[index]) this.show(index, remember);
  }

  togglePlay() {
    if (this.timer !== null) return this.stop();
    byId("autoplay").textContent = "Pause";
    const advance = () => {
      if (this.at === this.steps.length - 1) return this.stop();
      this.show(this.at + 1, false);
      const wait = trickIsFull(this.steps[this.at].scene) ? 1500 : 700;
      this.timer = setTimeout(advance, Math.max(100, wait * pace()));
    };
    advance();
  }

  stop() {
    clearTimeout(this.timer);
    this.timer = null;
    byId("autoplay").textContent = "Play";
  }

  show(index, remember) {
    const [before, { scene, trick, account, decision }] = [this.at, this.steps[index]];
    const last = index === this.steps.length - 1;
    this.at = index;
    const step = this.placesOf(scene.deal, trick).indexOf(index);
    writeAddress({ review: readAddress().review, deal: scene.deal, trick, step }, remember);

    const arriving = before !== null && index === before + 1 && scene.phase !== "moon";
    drawTable(last ? { ...scene, turn: null } : scene, { arriving });
    if (trick) byId("heading").textContent = scene.heading.replace(" ·", `, trick ${trick} ·`);
    say(this.status(scene, last));
    if (decision) drawVerdict(scene, decision);
    byId("sheet").replaceChildren(scoreSheet(scene, this.match));
    if (account !== this.steps[before]?.account) {
      const onTrick = (chosen) => this.jump(this.find({ deal: scene.deal, trick: chosen }));
      const flagOf = (chosen) => {
        const { length } = this.mistakesAt(scene.deal, chosen);
        return length ? `${MISTAKE_FLAG} ${counted(length, "mistake")}` : "";
      };
      drawAccount(scene, this.match.accounts[account], onTrick, flagOf);
    }
    markCurrent(document.querySelectorAll(".trick-row"), (_, row) => row + 1 === trick);
    markCurrent(document.querySelectorAll(".mistake-row"), (row) => +row.dataset.step === index);
    if (this.reviewed) drawOptions(decision);
    this.updateControls(trick, last);
  }

  status(scene, last) {
    const told = [trickIsFull(scene) && trickResult(scene), ...scene.remarks];
    if (last && this.match.ending) told.push(this.match.ending);
    return told.filter(Boolean).join(". ") || scene.status.replace("Your turn", "You are");
  }

  updateControls(trick, last) {
    const tricks = distinct(this.placesOf(this.deal, null).map((index) => this.steps[index].trick));
    const flag = (n) => (this.mistakesAt(this.deal, n).length ? ` ${MISTAKE_FLAG}` : "");
    const named = tricks.map((n) => [n, trickName(n) + flag(n)]);
    byId("to-trick").replaceChildren(...optionElements(named));
    byId("to-trick").value = trick;
    byId("to-deal").value = this.deal;
    byId("back").disabled = this.at === 0;
    byId("forward").disabled = byId("autoplay").disabled = last;
    if (!this.reviewed) return;
    const decides = (index) => "decision" in this.steps[index];
    byId("earlier").disabled = this.seek(-1, decides) === undefined;
    byId("later").disabled = this.seek(1, decides) === undefined;
  }
}
