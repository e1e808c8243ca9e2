// The scenarios, the sizing sweep and the parallel check.

import assert from "node:assert/strict";
import { inBrowser } from "./playground.mjs";

const SCENARIOS = 11;
const test = inBrowser("chromium");

test("every scenario meets its goal", async (playground) => {
  await playground.open();
  await playground.press("Scenarios");
  assert.equal((await playground.page.$$("[data-scenario]")).length, SCENARIOS);
  for (let index = 0; index < SCENARIOS; index++) {
    await playground.playScenario(index);
    const title = await playground.read(".story h2");
    const missed = await playground.page.$$eval(".checks .failed", (checks) =>
      checks.map((check) => check.textContent),
    );
    assert.deepEqual(missed, [], title);
    assert.equal(await playground.read('[data-testid="goal"] h3'), "Goal met", title);
    assert.ok((await playground.page.$$(".checks .done")).length > 0, title);
  }
});

test("the sweep marks the smallest pool that meets the target", async (playground) => {
  // The load keeps three threads busy, so two cannot keep up and sixteen have time to spare.
  await playground.open({
    actions: "sizing",
    "sizing.clock": "virtual",
    "sizing.arrivals_per_second": 300,
    "sizing.cost_ms": 10,
    "sizing.burst": 1,
    "sizing.target_p99_ms": 100,
    "sizing.threads": "2, 16, 32",
    "sizing.queue_capacities": "1000",
  });
  await playground.press("Run the sweep");
  await playground.see('[data-goal="met"]');
  const verdicts = await playground.page.$$eval('[data-testid="sizing"] td:nth-child(3)', (cells) =>
    cells.map((cell) => cell.textContent),
  );
  assert.deepEqual(verdicts, ["missed", "✓ smallest", "✓ met"]);
  assert.equal((await playground.page.$$(".chart .chosen")).length, 3);
});

test("the parallel check finds shared memory, a thread for each task and equal checksums", async (playground) => {
  await playground.open();
  await playground.press("Parallel check");
  await playground.press("Run the check");
  await playground.see('[data-stage]:not([data-stage="running"])');
  assert.equal((await playground.page.$$(".checks .done")).length, 4, await playground.read(".summary"));
  await playground.read(".meters dt", /rayon/);
});
