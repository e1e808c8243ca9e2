// A tour of every view, for the accessibility test and for screenshots.

import { DESKTOP, PHONE } from "./playground.mjs";

/**
 * Calls `look` on each view, light and dark, at desktop and phone width.
 * @param {import("./playground.mjs").Playground} playground
 * @param {(name: string) => Promise<unknown>} look
 */
export async function tour(playground, look) {
  const { page } = playground;
  /** @param {string} view */
  async function stop(view) {
    for (const [size, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
      await page.setViewport(viewport);
      for (const scheme of ["dark", "light"]) {
        await page.emulateMediaFeatures([
          { name: "prefers-color-scheme", value: scheme },
          { name: "prefers-reduced-motion", value: "reduce" },
        ]);
        await page.evaluate(
          () => new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted))),
        );
        await look(`${view}-${size}-${scheme}`);
      }
    }
  }

  await playground.open();
  await stop("welcome");
  await playground.run("invoke_all");
  await page.click('[data-testid="results"] tr:nth-child(4)');
  await stop("picture");

  const pool = { "pool.core_threads": 2, "pool.queue": "bounded", "pool.queue_capacity": 6 };
  const tasks = { "tasks.kind": "script", "tasks.count": 12, "tasks.size": 100, "tasks.failure_percent": 30 };
  await playground.open({ ...pool, ...tasks, actions: "submit" });
  await playground.run("Play it");
  await playground.press("Latency");
  await page.$$eval(".more", (sections) => sections.forEach((section) => section.setAttribute("open", "")));
  await playground.set("tasks.seed", "x");
  await playground.press("Share");
  await stop("settings");
  await playground.set("tasks.seed", 1);
  await playground.press("Copy as Rust");
  await stop("rust");
  await playground.press("Close");

  await playground.press("Scenarios");
  await stop("gallery");
  await playground.playScenario(4);
  await stop("scenario");

  await playground.open({ actions: "sizing", "sizing.clock": "virtual" });
  await playground.press("Run the sweep");
  await playground.see('[data-testid="verdict"]:not([data-goal="open"])');
  await stop("sizing");

  await playground.press("Parallel check");
  await playground.press("Run the check");
  await playground.see('[data-stage]:not([data-stage="running"])');
  await stop("parallel");
}
