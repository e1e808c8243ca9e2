// Starts the playground. Shared memory needs a cross-origin isolated page, so on a host that sends no
// isolation headers this first installs a service worker that adds them, and reloads once.

const RELOADED = "workcrew-reloaded-for-isolation";

/** @returns {Promise<boolean>} whether the page is about to reload */
async function reloadIsolated() {
  // Without the mark, a browser that ignores the worker's headers would reload for ever.
  if (!("serviceWorker" in navigator) || sessionStorage.getItem(RELOADED)) return false;
  await navigator.serviceWorker.register("isolation-worker.js");
  await navigator.serviceWorker.ready;
  sessionStorage.setItem(RELOADED, "yes");
  location.reload();
  return true;
}

async function boot() {
  try {
    if (!crossOriginIsolated && (await reloadIsolated())) return;
    sessionStorage.removeItem(RELOADED);
  } catch (error) {
    // Storage or service workers are switched off. The program says what that means, if anything.
    console.warn("The isolation worker is unavailable:", error);
  }
  const { glue = "", wasm = "" } = document.getElementById("boot")?.dataset ?? {};
  const program = await import(new URL(glue, document.baseURI).href);
  await program.default({ module_or_path: new URL(wasm, document.baseURI) });
}

// After a trap on this thread, such as running out of memory, the page would otherwise just stop answering.
addEventListener("error", ({ error }) => {
  if (!(error instanceof WebAssembly.RuntimeError) || document.getElementById("stopped")) return;
  const notice = Object.assign(document.createElement("p"), {
    id: "stopped",
    className: "notice error",
    role: "alert",
  });
  notice.textContent = `The playground has stopped (${error.message}). Reload the page to start again.`;
  document.body.prepend(notice);
});

boot().catch((error) => {
  const status = document.getElementById("boot-status");
  if (status) {
    status.textContent = `The playground could not start (${error}). It needs WebAssembly with threads and SIMD, on https or localhost.`;
  }
  throw error;
});

export {};
