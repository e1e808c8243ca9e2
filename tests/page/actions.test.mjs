// The three main actions in both browsers, against the same tasks on OS threads.

import assert from "node:assert/strict";
import { describe } from "node:test";
import { inBrowser, natively } from "./playground.mjs";

const tiles = natively({}).values;

/** @param {{ worker?: string }[]} rows */
const workers = (rows) => new Set(rows.map((row) => row.worker)).size;

/** @param {import("./playground.mjs").Playground} playground */
async function assertAllTiles(playground) {
  const rows = await playground.results();
  assert.ok(rows.length >= 8);
  assert.deepEqual(
    rows.map((row) => [row.state, row.text]),
    tiles.map((value) => ["done", value]),
  );
  assert.ok(rows.every((row) => row.worker?.startsWith("worker-")));
  await playground.page.waitForFunction(() => {
    const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('[data-testid="picture"]'));
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels?.every((byte, index) => index % 4 !== 3 || byte === 255);
  });
}

for (const browser of /** @type {const} */ (["chromium", "firefox"])) {
  describe(browser, () => {
    const test = inBrowser(browser);

    test("submit and invoke_all give the native values and fill the picture", async (playground) => {
      await playground.open();
      for (const action of ["submit", "invoke_all"]) {
        await playground.run(action);
        await playground.see('[data-testid="results"]');
        await assertAllTiles(playground);
      }
    });

    test("invoke_any has one winner, with its native value", async (playground) => {
      await playground.open();
      const rows = await playground.run("invoke_any");
      const winner = Number((await playground.read('[data-testid="order"] button')).slice(1));
      assert.deepEqual([rows[winner].state, rows[winner].text], ["done", tiles[winner]]);
      assert.ok(rows.every((row) => row.state === "done" || row.state === "cancelled"));
      assert.equal((await playground.page.$$('[data-testid="results"] .pill')).length, 1);
    });

    // Endless tasks show this whenever the Workers start. One early Worker could draw every tile by itself.
    test("each action runs four tasks at once on four Workers, and shutdown_now ends them", async (playground) => {
      await playground.open({ "tasks.kind": "waiting", "tasks.size": 60_000 });
      // A batch is admitted whole, but a fifth `submit` might come after the shutdown.
      for (const [action, count] of Object.entries({ submit: 4, invoke_all: 8, invoke_any: 8 })) {
        await playground.set("tasks.count", count);
        await playground.press(action);
        await playground.reach("running", 4);
        assert.equal(workers((await playground.results()).filter((row) => row.state === "running")), 4, action);
        await playground.press("shutdown_now");
        await playground.read('[data-testid="pools"] td', /terminated/);
        await playground.reach("cancelled", count);
        await playground.press("reset");
      }
    });

    test(
      "a host with no headers serves the page under a sub-path",
      async (playground) => {
        // The page reloads itself once, which would end a wait that began before.
        await playground.page.goto(playground.url, { waitUntil: [] }).catch(() => {});
        await playground.page.waitForSelector("header.top");
        assert.equal(await playground.page.evaluate(() => crossOriginIsolated), true);
        await playground.run("Render the Mandelbrot set");
        await assertAllTiles(playground);
      },
      { prefix: "/some/project/", headers: {} },
    );
  });
}
