// Runs the cases of src/ in real pages. `cargo xtask test browser` builds them first.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { ISOLATION, launch, serve } from "./harness.mjs";

const BUILDS = process.env.BROWSER_BUILDS ?? "target/browser-tests";
/** The watchdog. */
const LIMIT = { timeout: 120_000 };
/** Every case runs under a sub-path, and under a policy that forbids Workers made from blobs. */
const STRICT = {
  prefix: "/some/where/",
  headers: { ...ISOLATION, "Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'" },
};

const EVERY_BUILD = [
  "the_three_ways_to_submit",
  "the_main_thread_never_traps_under_load",
  "a_worker_blocks_on_a_cold_pool",
  "a_replaced_panic_hook_loses_no_message",
  "a_trapped_stack_outlives_its_borrowers",
  "allocating_frames_overflow",
  "submitting_frames_overflow",
  "nested_tasks_overflow",
];
const WITH_STACK_CHECK = ["small_frames_overflow", "large_frames_overflow"];
const PANICS = "panics_keep_their_messages_and_leak_little";
const ONE_BUILD = [
  "growing_and_shrinking_levels_off",
  "memory_grows_while_the_main_thread_awaits",
  "blocks_keep_their_contents_across_threads",
  "all_threads_share_one_clock",
  "timers_fire_while_every_worker_is_busy",
  "a_task_before_init_is_refused",
  "init_may_be_called_twice_at_once",
  "a_stack_too_large_for_memory_fails_only_its_pool",
];

/** @param {import("node:http").IncomingMessage} request */
const isForWorker = (request) => request.headers["sec-fetch-dest"] === "worker" && !!request.url?.endsWith("/worker.js");

/**
 * Opens a browser for the enclosing suite. Gives a function that runs one case, and rejects if that fails.
 * @param {"chromium" | "firefox"} name
 */
function inBrowser(name) {
  /** @type {import("puppeteer-core").Browser} */
  let browser;
  before(async () => (browser = await launch(name)));
  after(() => browser.close());
  /**
   * @param {string} build
   * @param {string} name
   * @param {import("./harness.mjs").Hosting & { entry?: "runHere" | "runInWorker" }} [options]
   */
  return async (build, name, { entry = "runHere", ...hosting } = {}) => {
    const site = await serve(join(BUILDS, build), { ...STRICT, ...hosting });
    const page = await browser.newPage();
    try {
      const uncaught = new Promise((_, reject) => page.on("pageerror", reject));
      await page.goto(site.url);
      const run = page.evaluate((entry, name) => Reflect.get(globalThis, entry)(name), entry, name);
      await Promise.race([run, uncaught]);
    } finally {
      await page.close();
      site.close();
    }
  };
}

// Some cases mostly wait, so two run at a time.
describe("Chromium", { concurrency: 2 }, () => {
  const run = inBrowser("chromium");
  const plan = {
    debug: EVERY_BUILD,
    release: [...EVERY_BUILD, ...WITH_STACK_CHECK, PANICS, ...ONE_BUILD, "idle_workers_close_and_leave_nothing"],
    unwind: [...EVERY_BUILD, ...WITH_STACK_CHECK, PANICS],
  };
  for (const [build, names] of Object.entries(plan)) {
    for (const name of names) test(`${build}: ${name}`, LIMIT, () => run(build, name));
  }
  for (const name of ["the_three_ways_to_submit", "the_caller_may_block", "a_replaced_panic_hook_loses_no_message"]) {
    test(`in a dedicated Worker: ${name}`, LIMIT, () => run("release", name, { entry: "runInWorker" }));
  }

  for (const hours of [1, -1]) {
    test(`one clock although the Workers' timeOrigin is ${hours} h out`, LIMIT, () => {
      const shift = `Object.defineProperty(performance, "timeOrigin", { value: performance.timeOrigin + ${hours * 3.6e6} });`;
      return run("release", "all_threads_share_one_clock", {
        edit: (body, request) => (isForWorker(request) ? shift + body : body),
      });
    });
  }

  test("a Worker that fails to start later fails its pool's handles", LIMIT, () => {
    // The spawner and the spare.
    let left = 2;
    return run("release", "a_late_failure_reaches_the_handle", {
      edit: (body, request) => (isForWorker(request) && left-- <= 0 ? undefined : body),
    });
  });

  describe("init names the cause and the remedy", () => {
    test("without the isolation headers", LIMIT, () =>
      assert.rejects(run("release", "init_alone", { headers: {} }), /not cross-origin isolated.*Opener-Policy/),
    );
    test("without the linker flags", LIMIT, () =>
      assert.rejects(run("unshared", "init_alone"), /memory is not shared.*--shared-memory/),
    );
    for (const [served, whom] of ["the spawner", "the first Worker"].entries()) {
      test(`when the script is a 404 for ${whom}`, LIMIT, () => {
        let left = served;
        const failing = run("release", "init_alone", {
          edit: (body, request) => (isForWorker(request) && left-- <= 0 ? undefined : body),
        });
        return assert.rejects(failing, /worker\.js did not load.*Deploy the snippets folder/);
      });
    }
    test("when the script is from another version", LIMIT, () => {
      const failing = run("release", "init_alone", {
        edit: (body, { url }) => (url?.endsWith("/worker.js") ? `${body}`.replace("PROTOCOL = ", "PROTOCOL = -") : body),
      });
      return assert.rejects(failing, /another version.*without the cache/);
    });
  });
});

describe("Firefox", () => {
  const run = inBrowser("firefox");
  for (const name of [...EVERY_BUILD, ...WITH_STACK_CHECK, "all_threads_share_one_clock"]) {
    test(`release: ${name}`, LIMIT, () => run("release", name));
  }
});
