// Accessibility: axe-core on every view, and the keyboard.

import assert from "node:assert/strict";
import axe from "axe-core";
import { inBrowser } from "./playground.mjs";
import { tour } from "./views.mjs";

const test = inBrowser("chromium");

test("axe-core finds no fault in any view, and none scrolls sideways", async (playground) => {
  const { page } = playground;
  await page.evaluateOnNewDocument(axe.source);
  /** @type {string[]} */
  const faults = [];
  await tour(playground, async (view) => {
    // Only the colours differ in the dark.
    const options = { resultTypes: ["violations"], runOnly: view.endsWith("dark") ? ["color-contrast"] : undefined };
    const violations = /** @type {axe.Result[]} */ (
      await page.evaluate(`axe.run(${JSON.stringify(options)}).then((found) => found.violations)`)
    );
    faults.push(...violations.map(({ id, impact, nodes }) => `${view}: ${id} (${impact}) at ${nodes[0].html}`));
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) faults.push(`${view}: too wide`);
  });
  assert.deepEqual(faults, []);
});

test("the keyboard alone runs tasks, selects one and closes a dialog", async (playground) => {
  const { page } = playground;
  /** @param {string} name */
  async function tabToAndPress(name) {
    for (let stops = 0; (await page.evaluate(() => document.activeElement?.textContent)) !== name; stops++) {
      assert.ok(stops < 200, `Tab never reaches ${name}`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  }
  await playground.open({ "tasks.count": 2, "tasks.size": 10 });
  await tabToAndPress("submit");
  await playground.settle();
  await tabToAndPress("t1");
  await playground.read('[data-testid="inspector"] strong', /t1/);
  await tabToAndPress("Share");
  await playground.see("dialog");
  await page.keyboard.press("Escape");
  await page.waitForSelector("dialog", { hidden: true });
});
