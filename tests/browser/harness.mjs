// A static server on the loopback address and a headless browser, for the tests that drive real pages.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import puppeteer from "puppeteer-core";

export const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * @typedef {object} Hosting
 * @property {Record<string, string>} [headers] By default, the isolation headers.
 * @property {string} [prefix] The path of the site, with a slash at each end.
 * @property {(body: Buffer, request: import("node:http").IncomingMessage) => Buffer | string | undefined} [edit]
 *   Changes a file on its way out. No result is a 404.
 */

/**
 * Serves a folder on a free port.
 * @param {string} folder
 * @param {Hosting} [hosting]
 */
export async function serve(folder, { headers = ISOLATION, prefix = "/", edit = (body) => body } = {}) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "/", "http://localhost").pathname.replace(/\/$/, "/index.html");
    const file = path.startsWith(prefix) && (await readFile(join(folder, path.slice(prefix.length))).catch(() => {}));
    const body = file ? edit(file, request) : undefined;
    const type = TYPES[extname(path)] ?? "application/octet-stream";
    response.writeHead(body === undefined ? 404 : 200, { ...headers, "Content-Type": type, "Cache-Control": "no-store" });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}${prefix}`, close: () => server.close().closeAllConnections() };
}

/**
 * @param {string} setting The environment variable that overrides the search.
 * @param {string[]} names
 */
function find(setting, names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = process.env[setting] ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH: install it, or set ${setting}`);
  return found;
}

/**
 * Firefox's remote control watches for new Workers. While it does, `new Worker` inside a Worker now and then never
 * returns (seen in ESR 153). No test needs that watch and no user has it, but only Firefox's own code can end it.
 */
async function launchFirefox() {
  const executablePath = find("FIREFOX_BIN", ["firefox", "firefox-esr"]);
  const args = ["--remote-allow-system-access"];
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, args });
  const { connection } = /** @type {any} */ (browser);
  const watcher = "chrome://remote/content/shared/js-process-actors/WebDriverWorkerListenerActor.sys.mjs";
  try {
    const tree = await connection.send("browsingContext.getTree", { "moz:scope": "chrome" });
    const { result } = await connection.send("script.evaluate", {
      expression: `ChromeUtils.importESModule("${watcher}").unregisterWebDriverWorkerListenerActor()`,
      target: { context: tree.result.contexts[0].context },
      awaitPromise: false,
    });
    if (result.type !== "success") throw new Error(result.exceptionDetails.text);
  } catch (error) {
    console.warn(`This Firefox may still be watching for Workers: ${error}`);
  }
  return browser;
}

/** @param {"chromium" | "firefox"} [name] */
export function launch(name = "chromium") {
  if (name === "firefox") return launchFirefox();
  const args = ["--disable-gpu", "--disable-quic", "--disable-component-update"];
  // Chromium refuses to run its sandbox as root.
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  return puppeteer.launch({
    executablePath: find("CHROME_BIN", ["chromium", "chromium-browser", "google-chrome"]),
    args,
  });
}
