// Elements and cards. Text enters the page only as text nodes, so no name can become markup.

const byId = (id) => document.getElementById(id);

function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== null));
  return made;
}

function button(label, onClick, { id, primary = false, disabled = false, title } = {}) {
  const made = element("button", primary ? "control primary" : "control", label);
  if (id) made.id = id;
  if (title) made.title = made.ariaLabel = title;
  made.disabled = disabled;
  made.addEventListener("click", () => onClick());
  return made;
}

/** `options` are values and their labels. */
const optionElements = (options) => options.map(([value, label]) => new Option(label, value));

function shape(letter, className) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", className);
  svg
    .appendChild(document.createElementNS(namespace, "use"))
    .setAttribute("href", `#shape-${letter}`);
  return svg;
}

const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const COURT = { J: "jack", Q: "queen", K: "king" };
const isCard = (action) => action.length === 2;
const rankOf = (card) => card[0].replace("T", "10");
const spoken = (card) => `${{ ...COURT, A: "ace" }[card[0]] ?? rankOf(card)} of ${SUITS[card[1]]}`;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const counted = (number, noun) => `${number} ${noun}${Math.abs(number) === 1 ? "" : "s"}`;

function cardFace(card, tag = "div") {
  const face = element(tag, `card ${SUITS[card[1]]}`, element("span", "rank", rankOf(card)));
  face.append(shape(card[1], "small"), shape(card[1], "large"));
  if (card[0] in COURT) face.append(shape(card[0], "crown"));
  if (tag === "div") face.role = "img";
  face.ariaLabel = spoken(card);
  face.dataset.card = card;
  return face;
}

/** A card small enough for a line of text; any other action by its name. */
function chip(action) {
  if (!isCard(action)) return element("span", "chip", action);
  const made = element("span", `chip ${SUITS[action[1]]}`, rankOf(action), shape(action[1], ""));
  made.role = "img";
  made.ariaLabel = spoken(action);
  made.dataset.card = action;
  return made;
}

/** Words, and lists of cards. A stop or comma stays on the line of the cards before it. */
const phrase = (parts) =>
  parts.map((part, at) => {
    if (!Array.isArray(part)) return Array.isArray(parts[at - 1]) ? part.replace(/^[.,]/, "") : part;
    const stop = typeof parts[at + 1] === "string" ? parts[at + 1].match(/^[.,]?/)[0] : "";
    return element("span", "unbroken", element("span", "cards", ...part.map(chip)), stop);
  });
