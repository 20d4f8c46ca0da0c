// The keyboard, the pointer and the page's address.

const DOUBLE_CLICK = { milliseconds: 350, pixels: 12 };

let keyActions = {};
let usingKeyboard = false;
let lastClick = null;
/** The control that the latest key pressed, if it pressed one. */
let pressedControl = null;

/** Replace the keyboard's shortcuts, and the note that lists them. */
function bindKeys(note, actions) {
  byId("keys").textContent = note;
  keyActions = actions;
}

document.addEventListener("keydown", (event) => {
  usingKeyboard = true;
  pressedControl = ["Enter", " "].includes(event.key) ? event.target.closest(".control") : null;
  // A key that is held down would play one card after another.
  if (event.repeat && ["Enter", " ", "u"].includes(event.key)) return event.preventDefault();
  const action = keyActions[event.key.toLowerCase()];
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  // A list keeps the keys that choose from it, but a replay's lists leave ← and → to the cards.
  const stepping = event.target.matches("#controls select") && /Left|Right/.test(event.key);
  const inList = event.target.matches("select") && event.key !== "Escape" && !stepping;
  if (!action || modified || inList || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (stepping) event.target.blur();
  action();
});

document.addEventListener("pointerdown", () => ([usingKeyboard, pressedControl] = [false, null]));

/** Put the ring on `target`, unless a control was pressed: a second Enter must not play a card. */
function offerFocus(target) {
  (pressedControl ? byId(pressedControl.id) : target)?.focus({ preventScroll: true });
}

// A click must not leave a card ready for Space to play.
byId("hand").addEventListener("mousedown", (event) => event.preventDefault());

/**
 * The second click of two would repeat the first, or land on whatever that brought up. Only
 * moving about a replay is meant to be repeated. Not all browsers count taps.
 */
function dropSecondClick(event) {
  if (event.detail === 0) return; // From the keyboard.
  const [last, { milliseconds, pixels }] = [lastClick, DOUBLE_CLICK];
  lastClick = event;
  const near = last && Math.hypot(event.x - last.x, event.y - last.y) < pixels;
  const second = event.detail > 1 || (near && event.timeStamp - last.timeStamp < milliseconds);
  if (!second || event.target.closest(".stepping, .row, select")) return;
  event.stopPropagation();
  event.preventDefault();
}

document.addEventListener("click", dropSecondClick, { capture: true });

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** With `remember`, Back returns to the present address. */
function writeAddress(fields, remember) {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  location[remember ? "assign" : "replace"](`#${new URLSearchParams(given)}`);
}

const reveal = (part) => part.scrollIntoView({ block: "start" });
