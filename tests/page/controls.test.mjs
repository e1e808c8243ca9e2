// Steering a pool, watching a run, and tasks that misbehave.

import assert from "node:assert/strict";
import { inBrowser } from "./playground.mjs";

const test = inBrowser("chromium");
const FOR_EVER = { "tasks.kind": "waiting", "tasks.size": 60_000 };

test("an endless script can be cancelled, and its thread goes on to the next task", async (playground) => {
  await playground.open({ "pool.core_threads": 1, "tasks.count": 2 });
  await playground.set("tasks.kind", "script");
  await playground.set("tasks.script", "if index == 0 { loop {} } 6 * 7");
  await playground.press("submit");
  await playground.reach("running", 1);
  await playground.page.click('tr[data-state="running"]');
  const rows = await playground.run("Cancel task");
  assert.deepEqual([rows[0].state, rows[1].state, rows[1].text], ["cancelled", "done", "42"]);
});

test("markup in a script's output, value and error stays text", async (playground) => {
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  const script = `print("${markup}"); if index == 1 { throw "${markup}" } "${markup}"`;
  await playground.open({ "tasks.kind": "script", "tasks.count": 2, "tasks.script": script });
  const [value, error] = await playground.run("invoke_all");
  assert.equal(value.text, markup);
  assert.ok(error.state === "failed" && error.text.includes(markup), error.text);
  assert.equal(await playground.read('[data-testid="log"] td', /img/), markup);
  await playground.page.click('tr[data-state="failed"]');
  await playground.read('[data-testid="inspector"]', /<img/);
  await playground.press("Copy as Rust");
  await playground.read('[data-testid="takeaway"]', /<img/);
  assert.equal(await playground.page.$('img[src="x"]'), null);
});

test("a script that prints without end has its dropped events counted", async (playground) => {
  await playground.open({ "tasks.kind": "script", "tasks.count": 1, "tasks.script": "loop { print(1) }" });
  await playground.press("submit");
  await playground.read(".timeline .mistake", /events dropped/);
  await playground.run("shutdown_now");
});

test("panicking tasks fail, and the pool goes on", async (playground) => {
  await playground.open({ "tasks.kind": "panicking", "tasks.count": 3, "tasks.size": 1, "pool.core_threads": 1 });
  const rows = await playground.run("invoke_all");
  assert.deepEqual(
    rows.map((row) => [row.state, /panic/.test(row.text)]),
    Array(3).fill(["failed", true]),
  );
  await playground.set("tasks.kind", "primes");
  assert.deepEqual(
    (await playground.run("invoke_all")).map((row) => row.state),
    Array(3).fill("done"),
  );
});

test("a full pool refuses a task and says why", async (playground) => {
  await playground.open({ ...FOR_EVER, "tasks.count": 3, "pool.core_threads": 1 });
  await playground.press("Queue and rejection");
  await playground.set("pool.queue", "bounded");
  await playground.set("pool.queue_capacity", 1);
  await playground.press("submit");
  await playground.reach("rejected", 1);
  await playground.page.click('[data-count="rejected"]');
  assert.deepEqual(
    (await playground.results()).map((row) => [row.state, row.worker]),
    [["rejected", undefined]],
  );
  await playground.page.click('tr[data-state="rejected"]');
  await playground.read('[data-testid="inspector"]', /full/);
});

test("CallerRuns runs on the caller's lane, and the page stays alive", async (playground) => {
  const pool = { "pool.core_threads": 1, "pool.queue": "handoff", "pool.when_full": "caller_runs" };
  await playground.open({ ...FOR_EVER, ...pool, "tasks.count": 2 });
  await playground.press("submit");
  await playground.see('tr[data-state="running"][data-worker="caller"]');
  await playground.press("reset");
  await playground.see(".welcome");
});

test("a pool grows under load, and refuses work after shutdown", async (playground) => {
  await playground.open({ ...FOR_EVER, "tasks.count": 3, "pool.core_threads": 1 });
  await playground.press("submit");
  await playground.reach("running", 1);
  await playground.set("pool.core_threads", 3);
  await playground.reach("running", 3);
  await playground.press("shutdown");
  await playground.read('[data-testid="pools"] td', /shut down/);
  await playground.press("submit");
  await playground.reach("rejected", 3);
});

test("delayed and periodic tasks run, and a time limit cuts work short", async (playground) => {
  await playground.open({
    "tasks.kind": "waiting",
    "tasks.size": 1,
    "tasks.count": 1,
    "timing.delay_ms": 10,
    "timing.period_ms": 10,
    "timing.runs": 3,
  });
  assert.equal((await playground.run("schedule"))[0].state, "done");
  await playground.press("Time limit and timers");
  await playground.press("Lanes");
  for (const series of ["schedule_at_fixed_rate", "schedule_with_fixed_delay"]) {
    await playground.run(series);
    const runs = await playground.page.$$eval('[data-testid="lanes"] td:nth-child(3)', (cells) =>
      cells.map((cell) => Number(cell.textContent)),
    );
    assert.equal(
      runs.reduce((sum, count) => sum + count),
      3,
      series,
    );
  }
  await playground.set("tasks.size", 60_000);
  await playground.set("timing.limit_ms", 50);
  assert.equal((await playground.run("invoke_all"))[0].state, "cancelled");
});

test("the timeline selects, zooms, scrubs and replays", async (playground) => {
  const { page } = playground;
  await playground.open({ "tasks.kind": "waiting", "tasks.size": 100, "tasks.count": 3, "pool.core_threads": 1 });
  const rows = await playground.run("submit");

  // The last task ends the run, on the second lane.
  const bounds = await page.$eval(".timeline canvas", (canvas) => canvas.getBoundingClientRect().toJSON());
  await page.mouse.click(bounds.right - 3, bounds.top + 64);
  await playground.read("tr.selected .name", /^t2$/);

  await page.keyboard.press("+");
  await playground.press("Fit");
  await page.focus("input[type=range]");
  await page.keyboard.press("Home");
  await playground.reach("done", 0);
  await playground.set("slowdown", "1");
  await playground.press("Play");
  await playground.read(".play", /Replay/);
  assert.deepEqual(await playground.results(), rows);
});

test("100,000 tasks all finish and can be paged through", async (playground) => {
  await playground.open({ "tasks.kind": "primes", "tasks.size": 1, "tasks.count": 100_000 });
  assert.equal((await playground.run("invoke_all")).length, 50);
  await playground.reach("done", 100_000);
  await playground.press("Last page");
  await playground.read("tr:last-child .name", /^t99999$/);
});
