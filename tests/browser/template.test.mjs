// Opens the copies of templates/browser that `cargo xtask test template` has built outside the checkout.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, serve } from "./harness.mjs";

const APP = process.env.TEMPLATE_APP ?? "templates/browser";
const RESULTS = "submit: 42\ninvoke_all: [Ok(1), Ok(4), Ok(9)]\ninvoke_any: 7\nmode: Workers";

const browser = await launch();
after(() => browser.close());

/**
 * The page's text, once the program has written it.
 * @param {string} folder
 * @param {string} file
 * @param {import("./harness.mjs").Hosting} [hosting]
 */
async function output(folder, file, hosting) {
  const site = await serve(folder, { prefix: "/app/", ...hosting });
  try {
    const page = await browser.newPage();
    await page.goto(site.url + file);
    return await (await page.waitForFunction(() => document.getElementById("output")?.textContent)).jsonValue();
  } finally {
    site.close();
  }
}

test("built by Trunk", async () => assert.equal(await output(join(APP, "dist"), ""), RESULTS));

test("built by wasm-bindgen alone", async () => assert.equal(await output(APP, "plain.html"), RESULTS));

test("says what is wrong on a host without the headers", async () =>
  assert.match(String(await output(join(APP, "dist"), "", { headers: {} })), /Cross-Origin-Embedder-Policy/));
