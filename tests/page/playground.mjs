// The page as a user sees it, for tests and measurements.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch, serve } from "../browser/harness.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DIST = process.env.PLAYGROUND_DIST ?? join(ROOT, "dist");
export const DESKTOP = { width: 1360, height: 900 };
export const PHONE = { width: 375, height: 760 };
/** Only a hang comes near this. */
const WATCHDOG_MS = 90_000;

/** @param {Record<string, string | number>} fields */
export function link(fields) {
  return new URLSearchParams(
    Object.entries({ format: 1, ...fields }).map(([name, value]) => [name, `${value}`]),
  ).toString();
}

/**
 * The bytes of every file of the site, each packed as a host would send it. A first visit loads no more.
 * @param {(bytes: Buffer) => Buffer} pack
 */
export function siteSize(pack) {
  const paths = readdirSync(DIST, { recursive: true, encoding: "utf8" }).map((name) => join(DIST, name));
  return paths.filter((path) => statSync(path).isFile()).reduce((sum, path) => sum + pack(readFileSync(path)).length, 0);
}

export class Playground {
  /**
   * Console errors, uncaught exceptions and requests to other origins.
   * @type {string[]}
   */
  faults = [];

  /**
   * @param {import("puppeteer-core").Page} page
   * @param {string} url
   */
  constructor(page, url) {
    this.page = page;
    this.url = url;
    page.setDefaultTimeout(WATCHDOG_MS);
    page.on("console", (message) => void (message.type() === "error" && this.faults.push(message.text())));
    page.on("pageerror", (error) => void this.faults.push(String(error)));
    page.on("request", (request) => {
      const address = request.url();
      if (address.startsWith("http") && !address.startsWith(new URL(this.url).origin))
        this.faults.push(`asked for ${address}`);
    });
  }

  /** @param {Record<string, string | number>} [fields] a set-up, brought by a link */
  async open(fields) {
    await this.page.goto(fields ? `${this.url}#${link(fields)}` : this.url);
    await this.see("header.top");
  }

  /** @param {string} selector */
  async see(selector) {
    await this.page.waitForFunction(
      (selector) => document.querySelector(selector)?.checkVisibility(),
      { polling: 50 },
      selector,
    );
  }

  /** Waits until an element's text matches, and returns it. */
  async read(/** @type {string} */ selector, pattern = /./) {
    const matching = await this.page.waitForFunction(
      (selector, source) =>
        [...document.querySelectorAll(selector)]
          .map((found) => found.textContent)
          .find((text) => RegExp(source).test(text)),
      { polling: 50 },
      selector,
      pattern.source,
    );
    return String(await matching.jsonValue());
  }

  /** Clicks the button or summary with exactly this name. */
  async press(/** @type {string} */ name) {
    await this.page
      .locator(`::-p-xpath(//*[self::button or self::summary][.="${name}" or @aria-label="${name}"])`)
      .click();
  }

  /** Types into a field, or chooses from it. */
  async set(/** @type {string} */ field, /** @type {string | number} */ value) {
    const selector = `[id="${field}"]`;
    await this.page.locator(selector).fill(String(value));
    await this.page.$eval(selector, (input) => input.dispatchEvent(new Event("change", { bubbles: true })));
  }

  /** @param {string} field */
  get(field) {
    return this.page.$eval(`[id="${field}"]`, (input) => /** @type {HTMLInputElement} */ (input).value);
  }

  /** Waits until the pool is at rest. */
  async settle() {
    await this.see('[data-testid="run"][data-busy="false"]');
  }

  /** Presses an action, and returns the results once it is over. */
  async run(/** @type {string} */ action) {
    await this.press(action);
    await this.settle();
    return this.results();
  }

  results() {
    return this.page.$$eval('[data-testid="results"] tbody tr', (rows) =>
      rows.map((row) => ({
        state: row.dataset.state,
        worker: row.dataset.worker,
        text: row.lastElementChild?.textContent ?? "",
      })),
    );
  }

  /** Waits until this many tasks are in a state. */
  async reach(/** @type {string} */ state, /** @type {number} */ count) {
    await this.read(`[data-count="${state}"] b`, RegExp(`^${count.toLocaleString("en")}$`));
  }

  /** Starts a scenario, counted from 0. */
  async playScenario(/** @type {number} */ index) {
    await this.press("Scenarios");
    await this.page.locator(`.gallery li:nth-child(${index + 1}) button`).click();
    await this.see('[data-goal]:not([data-goal="open"])');
    await this.settle();
  }

  /** @param {string} path */
  async openFile(path) {
    await this.press("File");
    const [chooser] = await Promise.all([this.page.waitForFileChooser(), this.page.click(".menu label")]);
    await chooser.accept([path]);
  }

  /** Chooses from the File menu, and returns the text that the page offers for download. */
  async download(/** @type {string} */ item) {
    const offer = await this.page.evaluateHandle(() => {
      const create = URL.createObjectURL;
      return {
        text: new Promise(
          (resolve) => (URL.createObjectURL = (blob) => (resolve(/** @type {Blob} */ (blob).text()), create(blob))),
        ),
      };
    });
    await this.press("File");
    await this.press(item);
    return String(await offer.evaluate(({ text }) => text));
  }
}

/**
 * Starts a host and a browser for the tests of the enclosing suite. The function it returns declares a test,
 * which gets a fresh profile and fails on any fault.
 * @param {"chromium" | "firefox"} browserName
 */
export function inBrowser(browserName) {
  /** @type {import("puppeteer-core").Browser} */
  let browser;
  before(async () => void (browser = await launch(browserName)));
  after(() => browser?.close());
  /**
   * @param {string} name
   * @param {(playground: Playground) => Promise<void>} steps
   * @param {import("../browser/harness.mjs").Hosting} [hosting]
   */
  return (name, steps, hosting) =>
    test(`${browserName}: ${name}`, async (context) => {
      const host = await serve(DIST, hosting);
      const profile = await browser.createBrowserContext({
        downloadBehavior: browserName === "chromium" ? { policy: "deny" } : undefined,
      });
      context.after(() => profile.close().finally(host.close));
      const playground = new Playground(await profile.newPage(), host.url);
      await playground.page.setViewport(DESKTOP);
      try {
        await steps(playground);
      } catch (error) {
        context.diagnostic(`faults: ${playground.faults.join("\n")}`);
        context.diagnostic(`page: ${await playground.page.evaluate(() => document.body.innerText.slice(0, 1000))}`);
        throw error;
      }
      assert.deepEqual(playground.faults, []);
    });
}

const scratch = mkdtempSync(join(tmpdir(), "workcrew-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** Writes a temporary file and returns its path. */
export function file(/** @type {string} */ name, /** @type {string} */ text) {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

/**
 * Plays a set-up on OS threads.
 * @param {Record<string, string | number>} fields
 */
export function natively(fields) {
  const trace = file("native.json", "");
  const lines = Object.entries({ format: 1, ...fields }).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  const example = "run --quiet --package workcrew-scenario --example native_values".split(" ");
  const command = [...example, file("native.toml", lines.join("\n")), trace];
  return { values: execFileSync("cargo", command, { cwd: ROOT, encoding: "utf8" }).trimEnd().split("\n"), trace };
}
