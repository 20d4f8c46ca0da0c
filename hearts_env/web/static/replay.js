// Stepping through a record, with its review if there is one.

const percent = (share) => `${Math.round(100 * share)}%`;
const signed = (cost) => `${cost <= -0.05 ? "−" : "+"}${Math.abs(cost).toFixed(1)}`;
// A move is a card, the cards of a pass, or equal cards with slashes between them.
const chips = (move) => move.split(/([ /])/).map((part, at) => (at % 2 ? part : chip(part)));
const costText = (option) => `${signed(option.cost)} ± ${option.noise.toFixed(1)}`;

class Replay {
  /** `onClose`, if given, leads back to a live game. */
  constructor({ steps, sheet, review }, onClose) {
    Object.assign(this, { steps, sheet, review, timer: null });
    this.slider = Object.assign(element("input"), {
      type: "range",
      max: steps.length - 1,
      id: "step",
    });
    this.slider.ariaLabel = "Step";
    this.slider.addEventListener("input", () => this.go(Number(this.slider.value)));

    const [back, forward] = [() => this.go(this.at - 1), () => this.go(this.at + 1)];
    const startsDeal = (step, index) => steps[index - 1]?.scene.deal !== step.scene.deal;
    const decides = (step) => "decision" in step;
    const [earlier, later] = [() => this.seek(-1, startsDeal), () => this.seek(1, startsDeal)];
    const close = () => {
      this.stop();
      byId("review").hidden = true;
      onClose();
    };
    this.playButton = button("Play", () => this.togglePlay(), { id: "autoplay" });
    byId("controls").replaceChildren(
      ...(onClose ? [button("Back to the game", close, { id: "close-review" })] : []),
      this.slider,
      element(
        "div",
        "stepping",
        button("«", earlier, { title: "Previous deal" }),
        button("‹", back, { id: "back", title: "Back" }),
        this.playButton,
        button("›", forward, { id: "forward", title: "Forward", primary: true }),
        button("»", later, { title: "Next deal" }),
      ),
    );
    bindKeys(`← → step, PgUp PgDn deal, P play\nHome End${review ? ", ↑ ↓ decision" : ""}`, {
      arrowleft: back,
      arrowright: forward,
      pageup: earlier,
      pagedown: later,
      ...(review && {
        arrowup: () => this.seek(-1, decides),
        arrowdown: () => this.seek(1, decides),
      }),
      home: () => this.go(0),
      end: () => this.go(steps.length - 1),
      p: () => this.togglePlay(),
    });
    if (review) this.drawMistakes();
    this.show(0);
  }

  go(index) {
    this.stop();
    this.show(Math.max(0, Math.min(index, this.steps.length - 1)));
  }

  seek(direction, wanted) {
    let index = this.at + direction;
    while (this.steps[index] && !wanted(this.steps[index], index)) index += direction;
    this.go(index);
  }

  togglePlay() {
    if (this.timer !== null) return this.stop();
    this.playButton.textContent = "Pause";
    const advance = () => {
      if (this.at === this.steps.length - 1) return this.stop();
      this.show(this.at + 1);
      const wait = trickIsFull(this.steps[this.at].scene) ? 1500 : 700;
      this.timer = setTimeout(advance, Math.max(100, wait * pace()));
    };
    advance();
  }

  stop() {
    clearTimeout(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
  }

  show(index) {
    const { scene, decision } = this.steps[index];
    const options = decision?.seat === scene.viewer ? decision.options : [];
    const shares = {};
    for (const { action, preference } of options) {
      for (const card of action.split(" ")) shares[card] = (shares[card] ?? 0) + preference;
    }
    const liked = Object.entries(shares).filter(([, share]) => share >= 0.005);
    const badges = Object.fromEntries(liked.map(([card, share]) => [card, percent(share)]));
    drawTable(scene, { badges, arriving: index === this.at + 1 && scene.phase !== "moon" });
    if (trickIsFull(scene)) say(`${trickResult(scene)} · ${scene.status}`);
    if (decision) markCards("hinted", decision.taken.action.split(" "));
    this.at = this.slider.value = index;
    byId("sheet").replaceChildren(scoreSheet(scene, this.sheet));
    if (this.review) this.drawDecision(scene, decision);
  }

  drawDecision(scene, decision) {
    for (const link of byId("mistakes").querySelectorAll("button")) {
      link.ariaCurrent = String(Number(link.dataset.step) === this.at);
    }
    if (!decision) {
      const next = button("Next decision", () => this.seek(1, (step) => "decision" in step));
      return byId("decision").replaceChildren(
        element("p", "note", "No choice to review here."),
        next,
      );
    }
    const rows = decision.options.map((option, rank) => {
      const bar = element("i", "bar");
      bar.style.width = percent(option.preference);
      const verdict = option.cost > option.noise ? "costly" : "";
      return element(
        "tr",
        option.action === decision.taken.action ? "chosen" : "",
        element("td", "", ...chips(option.label)),
        element(
          "td",
          "",
          element("span", "meter", bar, element("span", "", percent(option.preference))),
        ),
        element("td", verdict, rank ? costText(option) : "best"),
      );
    });
    const titles = ["Move", "Preference", "Cost in points"].map((title) =>
      element("th", "", title),
    );
    const name = scene.seats[decision.seat].name;
    byId("decision").replaceChildren(
      element(
        "p",
        "",
        `Deal ${decision.deal}, ${decision.stage}: ${name} chose `,
        ...chips(decision.taken.action),
      ),
      element("table", "options", element("tr", "", ...titles), ...rows),
    );
  }

  drawMistakes() {
    const { name, mistakes } = this.review;
    const items = mistakes.map((index) => {
      const { scene, decision } = this.steps[index];
      const who = scene.seats.every((seat) => seat.hand)
        ? `, ${scene.seats[decision.seat].name}`
        : "";
      const link = element(
        "button",
        "mistake",
        element("span", "where", `Deal ${decision.deal}, ${decision.stage}${who}`),
        element(
          "span",
          "",
          ...chips(decision.taken.action),
          ", better ",
          ...chips(decision.options[0].action),
        ),
        element("span", "costly", costText(decision.taken)),
      );
      link.dataset.step = index;
      link.addEventListener("click", () => this.go(index));
      return element("li", "", link);
    });
    byId("mistakes").replaceChildren(
      ...(items.length ? items : [element("li", "note", "None found.")]),
    );
    byId("review-title").textContent = `${name}’s review: costliest first`;
    byId("review-note").textContent =
      "Costs are points lost against the best option, ± a 95% interval over deals that fit " +
      "what the player knew. A mistake costs more than its ±. Some sound moves will do so by chance.";
    byId("review").hidden = false;
  }
}
