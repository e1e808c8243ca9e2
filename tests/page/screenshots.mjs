// Saves every view to a folder: node tests/page/screenshots.mjs FOLDER

import { mkdirSync } from "node:fs";
import { launch, serve } from "../browser/harness.mjs";
import { DIST, Playground } from "./playground.mjs";
import { tour } from "./views.mjs";

const folder = process.argv[2] ?? "target/screenshots";
mkdirSync(folder, { recursive: true });
const [host, browser] = await Promise.all([serve(DIST), launch("chromium")]);
try {
  const page = await browser.newPage();
  await tour(new Playground(page, host.url), (view) =>
    page.screenshot({ path: `${folder}/${view}.png`, fullPage: true }),
  );
} finally {
  host.close();
  await browser.close();
}
