// Runs one case of the Rust library, in the page or in a dedicated Worker.

const GLUE = "./cases.js";

/**
 * @param {string} name
 * @returns {Promise<void>}
 */
async function runHere(name) {
  const glue = await import(GLUE);
  await glue.default();
  // A failed assertion traps, and would leave the case's promise pending.
  await new Promise((resolve, reject) => {
    Object.assign(globalThis, { failCase: (/** @type {string} */ message) => reject(new Error(message)) });
    glue.run(name).then(resolve, reject);
  });
}

/**
 * @param {string} name
 * @returns {Promise<void>}
 */
function runInWorker(name) {
  const worker = new Worker(import.meta.url, { type: "module", name });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data ? reject(new Error(data)) : resolve());
  });
}

if ("document" in globalThis) {
  Object.assign(globalThis, { runHere, runInWorker });
} else {
  runHere(self.name).then(
    () => postMessage(""),
    (error) => postMessage(String(error)),
  );
}
