// Opens one contestant in headless Chromium and passes lines between it and the harness.
// The page posts each reply, and gets the next line of standard input in return. Closing the input ends everything.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const [chromium, wasmFolder, contestant, benchmarkCase] = process.argv.slice(2);

/** @type {Record<string, string>} The folder behind each first part of a path. */
const FOLDERS = {
  page: fileURLToPath(new URL("page", import.meta.url)),
  workerpool: fileURLToPath(new URL("../../node_modules/workerpool/dist", import.meta.url)),
  wasm: wasmFolder,
};
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  // Chromium refuses to start as root without this.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

const input = createInterface({ input: process.stdin });
const requests = input[Symbol.asyncIterator]();
const inputClosed = once(input, "close");

const server = createServer(async (request, response) => {
  if (request.method === "POST") {
    const reply = await text(request);
    if (reply) console.log(reply);
    const next = await requests.next();
    if (!next.done) response.end(next.value);
    return;
  }
  // Parsing resolves any `..`, so the path cannot leave its folder.
  const [, folder, ...path] = new URL(request.url ?? "/", "http://127.0.0.1").pathname.split("/");
  try {
    const file = join(FOLDERS[folder], ...path);
    const body = await readFile(file);
    response.writeHead(200, { ...ISOLATION, "Content-Type": TYPES[extname(file)] ?? "text/plain" }).end(body);
  } catch {
    response.writeHead(404).end();
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");

const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const page = `http://127.0.0.1:${port}/page/index.html?${new URLSearchParams({ contestant, case: benchmarkCase })}`;
const profile = await mkdtemp(join(tmpdir(), "workcrew-bench-"));
const browser = spawn(chromium, [...FLAGS, `--user-data-dir=${profile}`, page], { stdio: "ignore" });
const browserEnded = once(browser, "exit");

const endedEarly = await Promise.race([inputClosed.then(() => false), browserEnded.then(() => true)]);
browser.kill();
await browserEnded;
await rm(profile, { recursive: true, force: true, maxRetries: 5 });
if (endedEarly) console.log(`Chromium ended with ${browser.exitCode ?? browser.signalCode}`);
process.exit(endedEarly ? 1 : 0);
