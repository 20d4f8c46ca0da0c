// Drawing a scene. The live game and the replay both draw through this file.

const pace = () => Number(byId("pace").value);
const placeOf = (scene, seat) => (seat - scene.viewer + scene.seats.length) % scene.seats.length;
const trickIsFull = (scene) => scene.trick !== null && scene.trick.winner !== null;

/**
 * `look` may hold `cleared` (a full trick has left the middle), `arriving` (the last card slides in)
 * and `onCard(card)` (the hand takes clicks).
 */
function drawTable(scene, look = {}) {
  byId("heading").textContent = scene.heading;
  drawSeats(scene);
  drawTrick(scene, look);
  drawHand(scene, look);
  byId("exchange").replaceChildren(...phrase(scene.exchange));
  byId("verdict").hidden = true;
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

function think(message) {
  say(message, element("span", "dots", ...[0, 1, 2].map(() => element("i"))));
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
  const name = element("div", "name", seat.name.replaceAll("+", "+\u200b")); // A place to wrap.
  const dealer = number === scene.dealer ? element("abbr", "dealer", "D") : null;
  if (dealer) dealer.title = "Dealer";
  const tone = ["helped", "", "hurt"][Math.sign(seat.points) + 1];
  const points = element("b", tone, counted(seat.points, "pt"));
  const figures = element("div", "figures", points, element("span", "", `total ${seat.score}`));
  const plate = element("div", "plate", name, dealer, figures);
  if (seat.partner !== null) {
    plate.append(element("div", "partner", scene.seats[seat.partner].name));
    plate.classList.add(`pair-${placeOf(scene, number) % scene.sides.length}`);
  }
  plate.title = `${counted(seat.tricks, "trick")} won`;
  const box = element("div", "seat", plate);
  box.dataset.seat = number;
  box.classList.toggle("active", number === scene.turn || scene.winners.includes(number));
  if (number !== scene.viewer) box.append(heldCards(scene, number));
  box.append(takenCards(seat.taken, scene.bonuses));
  return box;
}

function heldCards(scene, number) {
  const seat = scene.seats[number];
  if (seat.hand !== null) return element("div", "open", ...seat.hand.map(chip));
  const backs = Array.from({ length: seat.card_count }, () => element("i"));
  return element("div", "backs", ...backs);
}

function takenCards(taken, bonuses) {
  const hearts = taken.filter((card) => card[1] === "H" && !bonuses.includes(card));
  const chips = taken
    .filter((card) => !hearts.includes(card))
    .map((card) => {
      const made = chip(card);
      made.classList.toggle("bonus", bonuses.includes(card));
      return made;
    });
  if (hearts.length) chips.push(element("span", "chip hearts", shape("H", ""), `×${hearts.length}`));
  const box = element("div", "taken", ...chips);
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
  faces[0]?.classList.add("led");
  if (arriving) faces.at(-1)?.classList.add("arriving");
  byId("trick").className = "";
  byId("trick").style.setProperty("--players", scene.seats.length);
  byId("trick").replaceChildren(...faces);
  drawLastTrick(scene, shown !== null && trickIsFull(scene) ? null : scene.last_trick);
}

function drawLastTrick(scene, trick) {
  const plays = trick ? [element("span", "", "Last trick"), ...namedPlays(scene, trick)] : [];
  byId("last-trick").replaceChildren(...plays);
}

/** Each card of a trick with who played it, a mark on the leader's and a ring on the winner's. */
function namedPlays(scene, { plays, winner }) {
  return plays.map(([seat, card], place) => {
    const made = chip(card);
    made.classList.toggle("led", place === 0);
    if (place === 0) made.title = made.ariaLabel += ", led";
    made.classList.toggle("winning", seat === winner);
    return element("span", "play", made, element("span", "", scene.seats[seat].name));
  });
}

function sweepTrick(scene) {
  aim(byId("trick"), scene, scene.trick.winner, "to-");
  byId("trick").className = "sweeping";
}

function trickResult(scene) {
  const { winner, points } = scene.trick;
  const { name } = scene.seats[winner];
  const takes = `${name} ${name === "You" ? "take" : "takes"}`;
  if (points < 0) return `${takes} the trick, for ${counted(-points, "point")} off`;
  return `${takes} ${points ? counted(points, "point") : "the trick"}`;
}

function drawHand(scene, { onCard }) {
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
    return face;
  });
  byId("hand").style.setProperty("--cards", faces.length);
  byId("hand").style.setProperty("--columns", faces.length > 7 ? Math.ceil(faces.length / 2) : 7);
  byId("hand").replaceChildren(...faces);
  if (onCard && scene.last_trick === null) labelCards("new", seat.received);
}

/** Put a word on these cards of the viewer's hand or an open one, in place of any other. */
function labelCards(word, cards) {
  for (const face of document.querySelectorAll("#hand > *, .open > *")) {
    if (!cards.includes(face.dataset.card)) continue;
    face.querySelector(".badge")?.remove();
    face.append(element("span", `badge ${word}`, word));
    face.dataset.label = word;
    face.ariaLabel = `${spoken(face.dataset.card)}, ${word}`;
  }
}

function markCards(className, cards) {
  for (const face of byId("hand").children) {
    face.classList.toggle(className, cards.includes(face.dataset.card));
  }
}
