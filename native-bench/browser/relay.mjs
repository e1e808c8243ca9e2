// Opens one contestant in headless Chromium and speaks the harness's protocol for it, until standard input closes.

import { createInterface } from "node:readline";
import { launch, serve } from "../../tests/browser/harness.mjs";

const [folder, name, benchmarkCase] = process.argv.slice(2);
const site = await serve(folder);
const browser = await launch();
try {
  const [page] = await browser.pages();
  await page.goto(site.url);
  const timedRound = await page.evaluateHandle(
    async (script, name, benchmarkCase) => (await import(script)).enter(name, benchmarkCase),
    "/contestant.js",
    name,
    benchmarkCase,
  );
  for await (const request of createInterface({ input: process.stdin })) {
    console.log(request === "reset" ? "ready" : await timedRound.evaluate((run) => run()));
  }
} finally {
  await browser.close();
  site.close();
}
