// The script of workcrew's Workers, and the module that the program imports to start the first of them.
//
// A start goes: the child imports the program's script and says hello; the parent sends the module and the memory;
// the child joins the memory and says that it is ready. Until it has joined, a child can safely be terminated.

/** Equal to PROTOCOL in script.rs. */
const PROTOCOL = 1;
/** A Worker's name is this, then the URL of the program's script. */
const NAME = "workcrew ";
/** Past its limit on Workers, a browser may create one and never run it. */
const REPORT_LIMIT_MS = 30_000;
/** More would only slow each other down, and run into the limit above. */
const STARTS_AT_ONCE = 4;
/** How often the spawner looks for work in a browser without Atomics.waitAsync. */
const POLL_MS = 10;
/** Every attempt uses up one clean-up, unless the stack or the heap is exhausted. */
const RECOVERY_ATTEMPTS = 1000;
/** The stack pointer is never above this, as an unsigned number. */
const NO_STACK_BASE = -16;
const SPAWNER_STACK = 1 << 20;

/**
 * @typedef {{ glue: string, module: WebAssembly.Module, memory: WebAssembly.Memory }} Program
 * @typedef {Program & { role: "spawner" | "worker", stack: number, verdict: Int32Array } & Times} Setup
 * @typedef {{ hello: number, sent: number }} Times
 * @typedef {{ hello: number } | { ready: true } | { failure: string }} Report
 *
 * @typedef {object} Exports Those of exports.rs, wasm-bindgen and wasm-opt.
 * @property {() => number} workcrew_become_spawner
 * @property {() => number} workcrew_next_order
 * @property {(stack: number) => number} workcrew_has_room
 * @property {(stack: number) => void} workcrew_order_failed
 * @property {(block: number) => number} workcrew_arrive
 * @property {(stack: number) => number} workcrew_serve
 * @property {() => void} workcrew_recover
 * @property {() => void} workcrew_leave
 * @property {{ value: number }} __stack_alloc
 * @property {() => void} __wbindgen_thread_destroy
 * @property {(base: number, floor: number) => void} [__set_stack_limits]
 */

let clockOrigin = performance.timeOrigin;
let errorText = "";
/** @type {Promise<Worker> | undefined} */
let spawner;
/** Settles once no child is joining the memory. @type {Promise<unknown>} */
let joining = Promise.resolve();

export const now = () => clockOrigin + performance.now();
export const cores = () => globalThis.navigator?.hardwareConcurrency ?? 1;
export const lastError = () => errorText;
export const isIsolated = () => globalThis.crossOriginIsolated ?? typeof SharedArrayBuffer === "function";
/** @param {WebAssembly.Memory} memory */
export const isShared = (memory) => !(memory.buffer instanceof ArrayBuffer);

export function mayWait() {
  try {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 1, 0);
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {number} protocol
 * @param {string} glue
 * @param {WebAssembly.Module} module
 * @param {WebAssembly.Memory} memory
 */
export async function startSpawner(protocol, glue, module, memory) {
  if (protocol !== PROTOCOL) {
    throw `${import.meta.url} is from another version of workcrew. Deploy it with the program, and reload without the cache`;
  }
  try {
    await (spawner ??= startChild({ glue, module, memory }, "spawner", SPAWNER_STACK, () => true));
  } catch (reason) {
    spawner = undefined;
    throw String(reason);
  }
}

/**
 * Resolves once the child is ready, or rejects with the cause and the remedy.
 * @param {Program} program
 * @param {Setup["role"]} role
 * @param {number} stack
 * @param {() => unknown} hasRoom
 */
async function startChild(program, role, stack, hasRoom) {
  const child = new Worker(import.meta.url, { type: "module", name: NAME + program.glue });
  let joined = false;
  try {
    const { hello } = await nextReport(child, () => true);
    // One at a time, so that the room that was found is not taken by the next.
    const turn = joining.then(() => {
      if (!hasRoom()) {
        throw `there is no memory for a stack of ${stack} bytes. Use fewer threads or a smaller stack_size, or raise --max-memory`;
      }
      const verdict = new Int32Array(new SharedArrayBuffer(4));
      child.postMessage({ ...program, role, stack, verdict, hello, sent: now() });
      joined = true;
      return nextReport(child, () => isFirst(verdict));
    });
    joining = turn.catch(() => {});
    await turn;
    return child;
  } catch (reason) {
    if (!joined) child.terminate();
    throw reason;
  }
}

/**
 * Decides between a child that joins late and a parent that gives up on it.
 * @param {Int32Array} verdict
 */
const isFirst = (verdict) => Atomics.exchange(verdict, 0, 1) === 0;

/**
 * @param {Worker} child
 * @param {() => boolean} mayGiveUp Asked at the time limit.
 * @returns {Promise<{ hello?: number }>}
 */
function nextReport(child, mayGiveUp) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  return new Promise((resolve, reject) => {
    child.onmessage = ({ data }) => {
      // Tasks and tools may post messages of their own.
      const report = data?.workcrew;
      if (report) (report.failure ? reject : resolve)(report.failure ?? report);
    };
    child.onerror = (event) => {
      event.preventDefault();
      reject(
        `the Worker script ${import.meta.url} did not load${event.message ? ` (${event.message})` : ""}. ` +
          "Deploy the snippets folder on the page's origin, serve it with the page's Cross-Origin-Embedder-Policy " +
          "header, and allow it in any Content-Security-Policy",
      );
    };
    const late = `a Worker did not start within ${REPORT_LIMIT_MS / 1000} s. The browser may be at its limit: use fewer threads`;
    timer = setTimeout(() => mayGiveUp() && reject(late), REPORT_LIMIT_MS);
  }).finally(() => {
    clearTimeout(timer);
    child.onmessage = child.onerror = null;
  });
}

/** @param {Report} report */
function tellParent(report) {
  postMessage({ workcrew: report });
}

/** @param {string} glue */
async function runChild(glue) {
  const remedy = "Build it with `wasm-bindgen --target web`, unbundled, and serve it from the page's origin";
  const { initSync } = await import(glue).catch((error) => {
    throw `a Worker could not import ${glue} (${error}). ${remedy}`;
  });
  if (!initSync) throw `${glue} does not export initSync. ${remedy}`;

  /** @type {Setup} */
  const setup = await new Promise((resolve, reject) => {
    onmessage = (event) => resolve(event.data);
    onmessageerror = () => reject("a Worker was refused the shared memory. Serve every script with the page's headers");
    tellParent({ hello: performance.now() });
  });
  // timeOrigin follows the wall clock, which jumps when it is set or the machine sleeps. The parent read the shared
  // clock between our hello and now, which bounds the true origin.
  clockOrigin = Math.min(Math.max(clockOrigin, setup.sent - performance.now()), setup.sent - setup.hello);

  /** @type {Exports} */
  const wasm = initSync({ module: setup.module, memory: setup.memory, thread_stack_size: setup.stack });
  if (!isFirst(setup.verdict)) return leave(wasm);
  await (setup.role === "spawner" ? runSpawner : runWorker)(wasm, setup);
}

/**
 * @param {Exports} wasm
 * @param {Setup} setup
 */
async function runSpawner(wasm, { glue, module, memory }) {
  const bell = new Int32Array(memory.buffer, wasm.workcrew_become_spawner() >>> 0, 1);
  let starting = 0;

  /** @param {number} stack */
  async function fill(stack) {
    starting++;
    try {
      await startChild({ glue, module, memory }, "worker", stack, () => wasm.workcrew_has_room(stack));
    } catch (reason) {
      errorText = String(reason);
      survive(wasm, () => wasm.workcrew_order_failed(stack));
      return String(reason);
    } finally {
      starting--;
    }
  }

  function takeOrders() {
    for (let stack; starting < STARTS_AT_ONCE && (stack = wasm.workcrew_next_order()); ) {
      fill(stack).then(takeOrders);
    }
  }

  // The first order is the spare. It proves that Workers can start here.
  const first = wasm.workcrew_next_order();
  const failure = first && (await fill(first));
  if (failure) {
    tellParent({ failure });
    return leave(wasm);
  }
  tellParent({ ready: true });
  for (;;) {
    const rung = Atomics.load(bell, 0);
    takeOrders();
    await (Atomics.waitAsync?.(bell, 0, rung).value ?? new Promise((resolve) => setTimeout(resolve, POLL_MS)));
  }
}

/**
 * @param {Exports} wasm
 * @param {Setup} setup
 */
function runWorker(wasm, { stack }) {
  const floor = wasm.workcrew_arrive(wasm.__stack_alloc.value);
  wasm.__set_stack_limits?.(NO_STACK_BASE, floor);
  tellParent({ ready: true });
  const settled = survive(wasm, () => {
    while (wasm.workcrew_serve(stack));
  });
  // A Worker that trapped still believes that it is panicking, so it is not used again. If it could not clean up,
  // others may still be reading its stack.
  if (settled) leave(wasm);
  else close();
}

/**
 * Calls `work`, and if that traps, settles the tasks that it was running. Returns whether none is left unsettled.
 * @param {Exports} wasm
 * @param {() => void} work
 */
function survive(wasm, work) {
  for (let attempt = 0; attempt <= RECOVERY_ATTEMPTS; attempt++) {
    try {
      if (attempt === 0) work();
      else wasm.workcrew_recover();
      return true;
    } catch (error) {
      errorText = String(error);
      wasm.__set_stack_limits?.(NO_STACK_BASE, wasm.__stack_alloc.value);
    }
  }
  console.error(`workcrew: a Worker could not recover from a trap, so its tasks will not finish: ${errorText}`);
  return false;
}

/** @param {Exports} wasm */
function leave(wasm) {
  // Tasks may have left promise callbacks, which have to run while there is still a stack.
  setTimeout(() => {
    wasm.__set_stack_limits?.(NO_STACK_BASE, 0);
    wasm.workcrew_leave();
    wasm.__wbindgen_thread_destroy();
    close();
  });
}

if ("DedicatedWorkerGlobalScope" in globalThis && self.name.startsWith(NAME)) {
  // Not awaited: the program's script imports this module, and would wait for it in turn.
  runChild(self.name.slice(NAME.length)).catch((reason) => {
    tellParent({ failure: String(reason) });
    close();
  });
}
