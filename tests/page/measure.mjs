// Measures the built site in Chromium: node tests/page/measure.mjs [size] [load] [frames] [cold] [memory] [parallel]

import { brotliCompressSync, gzipSync } from "node:zlib";
import { launch, serve } from "../browser/harness.mjs";
import { DESKTOP, DIST, Playground, siteSize } from "./playground.mjs";

const VISITS = 5;
const RUNS = 10;
const MANY = { "tasks.kind": "primes", "tasks.size": 30, "tasks.count": 100_000, "pool.core_threads": 2 };

/** @typedef {(visit: () => Promise<Playground>) => Promise<void>} Measurement */

/** @param {number[]} values */
function percentiles(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (/** @type {number} */ rank) => sorted[Math.ceil(sorted.length * rank) - 1].toFixed(1);
  return `median ${at(0.5)} ms, p95 ${at(0.95)} ms, longest ${at(1)} ms (${sorted.length} samples)`;
}

/** @type {Measurement} */
async function load(visit) {
  const times = [];
  for (let count = 0; count < VISITS; count++) {
    const { page, url } = await visit();
    // Presses the first screen's button as soon as it is there.
    await page.evaluateOnNewDocument(() => {
      new MutationObserver((_, observer) => {
        /** @type {HTMLElement | null} */ (document.querySelector(".welcome .primary"))?.click();
        if (!document.querySelector('tr[data-state="done"]')) return;
        observer.disconnect();
        document.body.dataset.firstResult = String(performance.now());
      }).observe(document, { subtree: true, childList: true });
    });
    await page.goto(url);
    const body = await page.waitForSelector("body[data-first-result]");
    times.push(Number(await body?.evaluate((body) => body.dataset.firstResult)));
    await page.browserContext().close();
  }
  console.log(`From opening the page to the first result, nothing cached: ${percentiles(times)}`);
}

/** @type {Measurement} */
async function size() {
  console.log(
    `The whole site: ${siteSize((bytes) => bytes)} bytes, ${siteSize(gzipSync)} with gzip, ${siteSize(brotliCompressSync)} with Brotli`,
  );
}

/**
 * The main thread's own work between one frame and the next, from Chromium's trace: scripts, style, layout and
 * paint. It is counted in the thread's processor time, since the Workers compete with it for cores.
 * @param {Playground} playground
 * @param {() => Promise<unknown>} steps
 */
async function workByFrame({ page }, steps) {
  await page.tracing.start({ categories: ["-*", "devtools.timeline", "disabled-by-default-devtools.timeline"] });
  await steps();
  /** @type {{ name: string, pid: number, tid: number, ts: number, dur?: number, tdur?: number }[]} */
  const events = JSON.parse(new TextDecoder().decode(await page.tracing.stop())).traceEvents;
  const frames = events.filter(({ name }) => name === "FireAnimationFrame").sort((a, b) => a.ts - b.ts);
  const work = frames.map(() => 0);
  for (const { name, pid, tid, ts, dur = 0, tdur = 0 } of events) {
    const frame =
      name === "RunTask" && pid === frames[0].pid && tid === frames[0].tid
        ? frames.findLastIndex((frame) => frame.ts <= ts + dur)
        : -1;
    if (frame >= 0) work[frame] += tdur / 1000;
  }
  return work;
}

/** Reading the results would count as the page's work, so this leaves them unread. */
function workOfRun(/** @type {Playground} */ playground, /** @type {string} */ action) {
  return workByFrame(playground, () => playground.press(action).then(() => playground.settle()));
}

/** @type {Measurement} */
async function cold(visit) {
  const runs = [];
  for (let count = 0; count < VISITS; count++) {
    const playground = await visit();
    await playground.open(MANY);
    runs.push(await workOfRun(playground, "invoke_all"));
    await playground.page.browserContext().close();
  }
  console.log(`Work a frame, the first run of 100,000 in each of ${VISITS} visits: ${percentiles(runs.flat())}`);
}

/** @type {Measurement} */
async function frames(visit) {
  const playground = await visit();
  await playground.open(MANY);
  const runs = [];
  for (const action of ["invoke_all", "submit", "invoke_all", "submit"]) {
    runs.push(await workOfRun(playground, action));
  }
  console.log(`Work a frame, four runs of 100,000 on a fresh page: ${percentiles(runs.flat())}`);
  await playground.set("slowdown", "1");
  const replay = () => playground.press("Replay").then(() => playground.read(".play", /Replay/));
  console.log(`Work a frame, replaying the last: ${percentiles(await workByFrame(playground, replay))}`);
}

/** @type {Measurement} */
async function memory(visit) {
  const playground = await visit();
  const { page } = playground;
  await playground.open({ ...MANY, "tasks.size": 1 });
  const sizes = [];
  for (let run = 0; run < RUNS; run++) {
    await playground.run("invoke_all");
    sizes.push(
      await page.evaluate(async () => {
        const program = await import(new URL(document.getElementById("boot")?.dataset.glue ?? "", location.href).href);
        return Math.round((await program.default()).memory.buffer.byteLength / 2 ** 20);
      }),
    );
  }
  const { JSHeapUsedSize = 0 } = await page.metrics();
  console.log(
    `Shared memory after each run of 100,000: ${sizes.join(", ")} MiB. JavaScript heap: ${Math.round(JSHeapUsedSize / 2 ** 20)} MiB`,
  );
}

/** @type {Measurement} */
async function parallel(visit) {
  const playground = await visit();
  await playground.open();
  await playground.press("Parallel check");
  await playground.press("Run the check");
  await playground.see('[data-stage]:not([data-stage="running"])');
  console.log(await playground.page.$eval("div.findings", (findings) => findings.innerText.replaceAll(/\n+/g, "\n")));
}

const named = process.argv.slice(2);
const [host, browser] = await Promise.all([serve(DIST), launch("chromium")]);
try {
  for (const measure of [size, load, frames, cold, memory, parallel].filter(
    ({ name }) => !named.length || named.includes(name),
  )) {
    await measure(async () => {
      const page = await (await browser.createBrowserContext()).newPage();
      await page.setViewport(DESKTOP);
      return new Playground(page, host.url);
    });
  }
} finally {
  host.close();
  await browser.close();
}
