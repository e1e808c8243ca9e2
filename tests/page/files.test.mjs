// Links, scenario files and traces, good and bad.

import assert from "node:assert/strict";
import { file, inBrowser, link, natively } from "./playground.mjs";

const test = inBrowser("chromium");

test("a share link brings back the set-up, and its script waits for a click", async (playground) => {
  const script = '// 100% & more #tags, é\nprint("ran"); index * 2';
  await playground.open();
  await playground.set("tasks.kind", "script");
  await playground.set("tasks.script", script);
  await playground.set("tasks.count", 3);
  await playground.set("preset", "single");
  const saved = await playground.download("Save scenario");
  await playground.press("Share");
  const address = await playground.read('[data-testid="takeaway"]');

  await playground.page.goto("about:blank");
  await playground.page.goto(address);
  await playground.read(".notice", /Nothing has run/);
  assert.deepEqual([await playground.get("tasks.script"), await playground.get("preset")], [script, "single"]);
  assert.equal(await playground.download("Save scenario"), saved);
  assert.equal(await playground.page.$('[data-testid="run"]'), null);
  assert.deepEqual(
    (await playground.run("Play it")).map((row) => row.text),
    ["0", "2", "4"],
  );
});

test("a link repeats the run's actions, which never stand in the way of the next run", async (playground) => {
  await playground.open({ "tasks.kind": "waiting", "tasks.size": 60_000, "tasks.count": 1 });
  for (const action of ["submit", "execute", "invoke_all"]) await playground.press(action);
  await playground.run("shutdown_now");
  await playground.press("Share");
  const { hash } = new URL(await playground.read('[data-testid="takeaway"]'));
  assert.equal(new URLSearchParams(hash).get("actions"), "submit, execute, invoke_all, shutdown_now");
  await playground.press("Close");
  // Three actions of this many would be more than a run may hold.
  await playground.set("tasks.count", 70_000);
  await playground.press("invoke_any");
  await playground.reach("rejected", 70_000);
});

test("a wrong field says what is allowed, and nothing runs until it is mended", async (playground) => {
  await playground.open();
  await playground.set("tasks.count", "lots");
  await playground.read(".field .mistake", /Count.*1 to 100000/);
  await playground.press("submit");
  await playground.read(".notice.error", /tasks\.count/);
  assert.equal(await playground.page.$('[data-testid="run"]'), null);
  await playground.set("tasks.count", 2);
  assert.equal((await playground.run("submit")).length, 2);
});

test("a link's set-up does not play over a wrong entry", async (playground) => {
  await playground.open({ "tasks.count": 2 });
  await playground.set("tasks.count", "lots");
  await playground.press("Play it");
  await playground.read(".notice.error", /tasks\.count/);
  assert.equal(await playground.page.$('[data-testid="run"]'), null);
});

test("a fault on one page blocks nothing on another", async (playground) => {
  await playground.open({ "tasks.count": 2, "sizing.arrivals": 100_000 });
  assert.equal((await playground.run("submit")).length, 2);
  await playground.set("tasks.kind", "script");
  await playground.set("tasks.script", "let unfinished =");
  await playground.playScenario(2);
  await playground.press("Sizing");
  await playground.press("Run the sweep");
  await playground.read(".notice.error", /sizing\.arrivals/);
  await playground.press("Pools to try");
  await playground.set("sizing.arrivals", 10);
  await playground.press("Run the sweep");
  await playground.see('[data-testid="sizing"]');
});

test("a wrong link or file names its fault and leaves the set-up alone", async (playground) => {
  await playground.open({ "tasks.count": 7 });
  await playground.page.evaluate(
    (fragment) => (location.hash = fragment),
    link({ "tasks.count": 9, "pool.max_threads": 5000 }),
  );
  await playground.read(".notice.error", /pool\.max_threads.*1 to 64/);
  /** @type {[string, string, RegExp][]} */
  const files = [
    ["typo.toml", "format = 1\n[tasks]\ncuont = 9", /typo\.toml.*tasks\.cuont.*tasks\.count/],
    ["later.toml", "format = 2", /later\.toml.*format/],
    ["huge.toml", "#".repeat(100_000), /huge\.toml.*65,536 bytes/],
    ["other.json", '{"name": 1}', /other\.json/],
  ];
  for (const [name, text, message] of files) {
    await playground.openFile(file(name, text));
    await playground.read(".notice.error", message);
  }
  assert.equal(await playground.get("tasks.count"), "7");
});

test("a saved scenario opens again, as an editor on Windows would have saved it", async (playground) => {
  await playground.open({ "tasks.count": 5, "tasks.kind": "primes" });
  const saved = await playground.download("Save scenario");
  await playground.set("tasks.kind", "waiting");
  await playground.openFile(file("SCENARIO.TOML", `\ufeff${saved.replaceAll("\n", "\r\n")}\r\n`));
  await playground.read(".notice", /SCENARIO\.TOML/);
  assert.equal(await playground.download("Save scenario"), saved);
});

test("an exported trace has a slice for each task, and opens again", async (playground) => {
  await playground.open({ "tasks.count": 6, "tasks.size": 50 });
  const rows = await playground.run("invoke_all");
  const trace = await playground.download("Export trace");
  /** @type {{ ph: string }[]} */
  const events = JSON.parse(trace).traceEvents;
  assert.equal(events.filter((event) => event.ph === "X").length, 6);
  await playground.press("reset");
  await playground.openFile(file("trace.json", trace));
  await playground.read(".timeline", /From trace\.json/);
  assert.deepEqual(await playground.results(), rows);
});

test("a native trace opens, and each kind of computation gives the native values", async (playground) => {
  for (const [kind, size] of Object.entries({ primes: 5000, sha256: 16, script: 100 })) {
    const fields = {
      "tasks.kind": kind,
      "tasks.size": size,
      "tasks.count": 8,
      "tasks.spread_percent": 50,
      "tasks.failure_percent": 25,
    };
    const { values, trace } = natively(fields);
    await playground.open(fields);
    assert.deepEqual(
      (await playground.run("Play it")).map((row) => row.text),
      values,
      kind,
    );
    await playground.openFile(trace);
    await playground.read(".timeline", /From native\.json/);
    assert.deepEqual(
      (await playground.results()).map((row) => row.text),
      values,
      kind,
    );
  }
});

test(
  "a page that cannot be isolated says why it does not start",
  async (playground) => {
    await playground.page.goto(playground.url);
    await playground.read("#boot-status", /Cross-Origin-Opener-Policy/);
    playground.faults = playground.faults.filter((fault) => !fault.includes("404"));
  },
  { headers: {}, edit: (body, { url }) => (url?.includes("isolation-worker") ? undefined : body) },
);
