// Drives one tab of Chromium. Usage: node chromium.js CHROMIUM PROFILE
// Each line of stdin is `open URL`, `reload`, `new-tab` or `run EXPRESSION`, and is answered with a line of JSON.
const [program, profile] = process.argv.slice(2);
const flags = [
  "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
  "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", `--user-data-dir=${profile}`,
];
const env = { PATH: process.env.PATH, HOME: profile, TMPDIR: profile };
const browser = require("node:child_process").spawn(program, flags, { env, stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
browser.on("exit", () => process.exit());

// By the number of a command or the name of an event.
const waiting = new Map();
const next = (key) => new Promise((resolve) => waiting.set(key, resolve));
let unread = "", count = 0, targetId, sessionId;
browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (unread + text).split("\0");
  unread = messages.pop();
  for (const message of messages.map((it) => JSON.parse(it))) waiting.get(message.id ?? message.method)?.(message.result ?? message);
});

function send(method, params = {}) {
  browser.stdio[3].write(`${JSON.stringify({ id: ++count, method, params, sessionId })}\0`);
  return next(count);
}

async function run(expression) {
  const answer = await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
  return answer.result?.value ?? JSON.stringify(answer);
}

async function load(method, params) {
  await Promise.all([next("Page.loadEventFired"), send(method, params)]);
  return run("document.body.innerText");
}

async function replaceTab() {
  const old = targetId;
  sessionId = undefined;
  ({ targetId } = await send("Target.createTarget", { url: "about:blank" }));
  if (old) await send("Target.closeTarget", { targetId: old });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  await send("Page.enable");
  return "";
}

async function main() {
  await replaceTab();
  const commands = {
    "new-tab": replaceTab,
    // From another page, since opening the tab's own address counts as a reload.
    open: (url) => load("Page.navigate", { url: "data:text/html,away" }).then(() => load("Page.navigate", { url })),
    reload: () => load("Page.reload"),
    run,
  };
  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    const [name, ...words] = line.split(" ");
    const patience = new Promise((resolve) => setTimeout(resolve, 120_000, "no answer"));
    console.log(JSON.stringify(await Promise.race([commands[name](words.join(" ")), patience])));
  }
  sessionId = undefined;
  send("Browser.close");
}

setTimeout(() => browser.kill("SIGKILL"), 600_000);
main();
