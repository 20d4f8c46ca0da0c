const embedded = JSON.parse(byId("replay").textContent);

function applyPace() {
  document.documentElement.style.setProperty("--pace", pace());
}

byId("pace").addEventListener("change", applyPace);
byId("variant").addEventListener("click", () => reveal(byId("rules")));
byId("more").addEventListener("click", () => reveal(document.querySelector("aside")));
if (embedded) {
  const replay = new Replay(embedded);
  addEventListener("hashchange", () => replay.followAddress());
} else {
  byId("pace").value = localStorage.getItem("hearts-pace") ?? "1";
  byId("pace").addEventListener("change", () => localStorage.setItem("hearts-pace", pace()));
  const game = new LiveGame();
  addEventListener("hashchange", () => game.followAddress());
  game.attempt(() => game.load());
}
applyPace();
