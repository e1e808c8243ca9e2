// A contestant's side of the harness's protocol, for the contestant that the page's address names.

/** @typedef {() => Promise<bigint | number>} Round Does the work once and gives its answer. */

const WASM_MODULE = "/wasm/workcrew_bench_browser.js";

/**
 * @param {string} name
 * @param {string} benchmarkCase As JSON.
 * @returns {Promise<Round>}
 */
async function enterRust(name, benchmarkCase) {
  const module = await import(WASM_MODULE);
  await module.default();
  const contestant = await module.Contestant.enter(name, benchmarkCase);
  return () => contestant.run();
}

/**
 * A dedicated worker script spares workerpool from sending the function with each task. It has no fire and forget.
 * @param {{ tasks: number, workers: number }} benchmarkCase
 * @returns {Round}
 */
function enterWorkerpool({ tasks, workers }) {
  /** @type {typeof import("workerpool")} */
  const workerpool = Reflect.get(globalThis, "workerpool");
  const pool = workerpool.pool("workerpool-worker.js", { minWorkers: workers, maxWorkers: workers });
  return async () => {
    const values = await Promise.all(Array.from({ length: tasks }, (_, index) => pool.exec("tiny", [index])));
    return values.reduce((sum, value) => sum + value, 0);
  };
}

/**
 * Sends a reply, and waits for the next request.
 * @param {string} reply
 */
async function exchange(reply) {
  return (await fetch("/", { method: "POST", body: reply })).text();
}

try {
  const query = new URLSearchParams(location.search);
  const [name, benchmarkCase] = [query.get("contestant") ?? "", query.get("case") ?? ""];
  const round = name === "workerpool" ? enterWorkerpool(JSON.parse(benchmarkCase)) : await enterRust(name, benchmarkCase);
  for (let reply = ""; ; ) {
    if ((await exchange(reply)) === "reset") {
      reply = "ready";
    } else {
      const start = performance.now();
      const answer = await round();
      reply = `${Math.round((performance.now() - start) * 1e6)} ${answer} 0`;
    }
  }
} catch (error) {
  await exchange(String(error).replaceAll("\n", " "));
}

export {};
