// Asking the server.

const PROGRESS_INTERVAL = 200;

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

function askWithProgress(route, body, bar) {
  const advance = ({ done }) => (bar.value = Math.max(bar.value, done));
  // It is for the request itself to report a server that has gone.
  const timer = setInterval(() => ask("progress").then(advance, () => {}), PROGRESS_INTERVAL);
  return ask(route, body).finally(() => clearInterval(timer));
}
