const embedded = JSON.parse(byId("replay").textContent);

function applyPace() {
  document.documentElement.style.setProperty("--pace", pace());
}

byId("pace").addEventListener("change", applyPace);
if (embedded) {
  new Replay(embedded);
} else {
  byId("pace").value = localStorage.getItem("hearts-pace") ?? "1";
  byId("pace").addEventListener("change", () => localStorage.setItem("hearts-pace", pace()));
  const game = new LiveGame();
  game.attempt(() => game.load());
}
applyPace();
