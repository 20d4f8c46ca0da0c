// Showing the others' replies to a move, at a pace that a person can follow.

// Milliseconds at the normal pace.
const CARD_PAUSE = 550;
const NEW_CARDS_PAUSE = 1300;
const TRICK_PAUSE = 1300;
const SWEEP_PAUSE = 300;

let endPause = () => {};
let hurrying = false;

const pause = (milliseconds) =>
  new Promise((done) => setTimeout((endPause = done), hurrying ? 0 : milliseconds * pace()));

/** While this is on, nothing waits to be seen. */
function hurry(on) {
  hurrying = on;
  endPause();
}

/**
 * Show the scenes of `state` that follow `before`. `onScored(scene)` is called as a deal ends, and an
 * answer to its result cuts the rest short.
 */
async function playBack(before, state, onScored) {
  for (const control of byId("controls").querySelectorAll("button")) control.disabled = true;
  const latestCard = (scene) => scene.trick?.plays.at(-1)[1];
  for (const scene of state.scenes) {
    const fresh = latestCard(scene) !== latestCard(before);
    // Whose turn comes next is shown only once the finished trick has been read.
    const held = trickIsFull(scene) ? { ...scene, turn: null } : scene;
    drawTable(held, { arriving: fresh, cleared: !fresh });
    if (trickIsFull(scene) && fresh) await collectTrick(scene);
    else if (scene !== state.scenes.at(-1)) {
      think(scene.status);
      await pause(before.phase === "pass" ? NEW_CARDS_PAUSE : CARD_PAUSE);
    }
    if (scene.finished) onScored(scene);
    const answer = scene.finished && !hurrying && (await showResult(scene, state));
    if (answer) return { answer, scene };
    before = scene;
  }
  return {};
}

async function collectTrick(scene) {
  say(trickResult(scene));
  await pause(TRICK_PAUSE);
  sweepTrick(scene);
  await pause(SWEEP_PAUSE);
}
