// Drawing a scene. The live game and the replay both draw through this file.

const pace = () => Number(byId("pace").value);
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds * pace()));
const placeOf = (scene, seat) => (seat - scene.viewer + scene.seats.length) % scene.seats.length;
const trickIsFull = (scene) => scene.trick !== null && scene.trick.winner !== null;

/**
 * `look` may hold `cleared` (a full trick has left the middle), `arriving` (slide the last card in),
 * `onCard(card)` (the hand takes clicks) and `badges` (text by card).
 */
function drawTable(scene, look = {}) {
  byId("heading").textContent = scene.heading;
  drawSeats(scene);
  drawTrick(scene, look);
  drawHand(scene, look);
  say(scene.status);
}

function say(...parts) {
  byId("status").className = "";
  byId("status").replaceChildren(...parts);
}

function warn(message) {
  say(message);
  byId("status").className = "warning";
}

function drawSeats(scene) {
  const players = scene.seats.length;
  const areas = { bottom: [], left: [], top: [], right: [] };
  for (let place = 0; place < players; place++) {
    const side = 2 * place === players ? "top" : 2 * place < players ? "left" : "right";
    areas[place ? side : "bottom"].push(seatBox(scene, (scene.viewer + place) % players));
  }
  for (const [area, boxes] of Object.entries(areas)) byId(area).replaceChildren(...boxes);
}

function seatBox(scene, number) {
  const seat = scene.seats[number];
  const name = element("span", "name", seat.name);
  name.title = seat.name;
  const dealer = number === scene.dealer ? element("abbr", "dealer", "D") : null;
  if (dealer) dealer.title = "Dealer";
  const points = element("b", seat.points > 0 ? "hurt" : "", counted(seat.points, "pt"));
  const figures = element("div", "figures", points, element("span", "", `total ${seat.score}`));
  const plate = element("div", "plate", element("div", "who", name, dealer), figures);
  if (seat.partner !== null) {
    plate.append(element("div", "partner", scene.seats[seat.partner].name));
    plate.classList.add(`pair-${placeOf(scene, number) % scene.sides.length}`);
  }
  plate.title = `${counted(seat.tricks, "trick")} won`;
  const box = element("div", "seat", plate);
  box.classList.toggle("active", number === scene.turn || scene.winners.includes(number));
  if (number !== scene.viewer) box.append(heldCards(scene, number));
  box.append(takenCards(seat.taken));
  return box;
}

function heldCards(scene, number) {
  const seat = scene.seats[number];
  if (seat.hand !== null) return element("div", "open", ...seat.hand.map(chip));
  const backs = Array.from({ length: seat.card_count }, () => element("i"));
  return element("div", "backs", ...backs);
}

function takenCards(taken) {
  const hearts = taken.filter((card) => card[1] === "H").length;
  const pile = hearts ? element("span", "chip hearts", shape("H", ""), `×${hearts}`) : null;
  const box = element("div", "taken", ...taken.filter((card) => card[1] !== "H").map(chip), pile);
  box.title = "Taken in this deal";
  return box;
}

function aim(target, scene, seat, prefix) {
  const angle = (2 * Math.PI * placeOf(scene, seat)) / scene.seats.length;
  target.style.setProperty(`--${prefix}x`, (-Math.sin(angle)).toFixed(3));
  target.style.setProperty(`--${prefix}y`, Math.cos(angle).toFixed(3));
}

function drawTrick(scene, { cleared = false, arriving = false }) {
  const shown = cleared && trickIsFull(scene) ? null : scene.trick;
  const faces = (shown?.plays ?? []).map(([seat, card]) => {
    const face = cardFace(card);
    face.ariaLabel = `${scene.seats[seat].name}: ${spoken(card)}`;
    face.classList.toggle("winning", seat === shown.winner);
    aim(face, scene, seat, "");
    // Nearer cards lie on top, which leaves every rank in sight.
    face.style.zIndex = Math.round(10 + 9 * face.style.getPropertyValue("--y"));
    return face;
  });
  if (arriving) faces.at(-1)?.classList.add("arriving");
  byId("trick").className = "";
  byId("trick").style.setProperty("--players", scene.seats.length);
  byId("trick").replaceChildren(...faces);

  const last = shown !== null && trickIsFull(scene) ? null : scene.last_trick;
  const chips = (last?.plays ?? []).map(([seat, card]) => {
    const made = chip(card);
    made.title = scene.seats[seat].name;
    made.classList.toggle("winning", seat === last.winner);
    return made;
  });
  byId("last-trick").replaceChildren(...(last ? [element("span", "", "Last"), ...chips] : []));
}

function sweepTrick(scene) {
  aim(byId("trick"), scene, scene.trick.winner, "to-");
  byId("trick").className = "sweeping";
}

function trickResult(scene) {
  const { winner, points } = scene.trick;
  const { name } = scene.seats[winner];
  return `${name} ${name === "You" ? "take" : "takes"} ${points ? counted(points, "point") : "the trick"}`;
}

function drawHand(scene, { onCard, badges = {} }) {
  const seat = scene.seats[scene.viewer];
  const picked = scene.phase === "pass" ? seat.passed : [];
  // If too few cards may be passed to fill the pass, any other may join them.
  const enough = scene.phase === "pass" && scene.legal.length >= scene.pass_count - picked.length;
  const choosing = scene.turn === scene.viewer && (scene.phase === "play" || enough);
  const faces = [...seat.hand, ...picked].map((card) => {
    const face = cardFace(card, onCard ? "button" : "div");
    const illegal = choosing && !scene.legal.includes(card) && !picked.includes(card);
    face.classList.toggle("illegal", illegal);
    face.classList.toggle("picked", picked.includes(card));
    if (onCard) {
      face.ariaDisabled = String(illegal);
      face.addEventListener("click", () => onCard(card));
    }
    const received = scene.last_trick === null && seat.received.includes(card);
    const badge = badges[card] ?? (received ? "new" : null);
    if (badge !== null) face.append(element("span", "badge", badge));
    return face;
  });
  byId("hand").style.setProperty("--cards", faces.length);
  byId("hand").style.setProperty("--columns", faces.length > 7 ? Math.ceil(faces.length / 2) : 7);
  byId("hand").replaceChildren(...faces);
}

function markCards(className, cards) {
  for (const face of byId("hand").children) {
    face.classList.toggle(className, cards.includes(face.dataset.card));
  }
}

/**
 * The deals scored by the time of `scene`, with a column for each seat or pair. With `onDeal`, each
 * deal's number is a button.
 */
function scoreSheet(scene, sheet, onDeal) {
  const row = (tag, label, cells) =>
    element(
      "tr",
      "",
      element("th", "", label),
      ...scene.sides.map((_, side) => element(tag, "", cells[side])),
    );
  const rows = sheet
    .slice(0, scene.finished ? scene.deal : scene.deal - 1)
    .map(({ points }, index) => {
      const deal = index + 1;
      const title = `Review deal ${deal}`;
      return row("td", onDeal ? button(deal, () => onDeal(deal), { title }) : deal, points);
    });
  const totals = row(
    "td",
    "Total",
    scene.seats.map((seat) => seat.score),
  );
  for (const winner of scene.winners) totals.children[winner + 1]?.classList.add("winner");
  const names = scene.seats.slice(0, scene.sides.length).map(({ name, partner }) => {
    return element("span", "", partner === null ? name : `${name}\n& ${scene.seats[partner].name}`);
  });
  const parts = [element("thead", "", row("th", "Deal", names)), element("tbody", "", ...rows)];
  const table = element("table", "sheet", ...parts, element("tfoot", "", totals));
  table.classList.toggle("crowded", names.length > 4);
  return table;
}

let keyActions = {};

/** Replace the keyboard's shortcuts, and the note that lists them. */
function bindKeys(note, actions) {
  byId("keys").textContent = note;
  keyActions = actions;
}

document.addEventListener("keydown", (event) => {
  const action = keyActions[event.key.toLowerCase()];
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (!action || modified || byId("result").open || event.target.matches("select")) return;
  event.preventDefault();
  action();
});
