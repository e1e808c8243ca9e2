// What a first visit costs to download.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { siteSize } from "./playground.mjs";

const LIMIT_BYTES = 1_000_000;

test("the whole site is under 1 MB with gzip", () => {
  const size = siteSize(gzipSync);
  assert.ok(size > 0 && size < LIMIT_BYTES, `it is ${size} bytes`);
});
