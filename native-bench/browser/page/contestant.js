// The contestants, as the page sees them.

/** @typedef {() => Promise<bigint | number>} Round Does the work once and gives its answer. */

const WASM_MODULE = "/workcrew_bench_browser.js";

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
 * Sets up a contestant, and gives a function that times one round and words the reply to the harness.
 * @param {string} name
 * @param {string} benchmarkCase As JSON.
 */
export async function enter(name, benchmarkCase) {
  const round = name === "workerpool" ? enterWorkerpool(JSON.parse(benchmarkCase)) : await enterRust(name, benchmarkCase);
  return async () => {
    const start = performance.now();
    const answer = await round();
    return `${Math.round((performance.now() - start) * 1e6)} ${answer} 0`;
  };
}
