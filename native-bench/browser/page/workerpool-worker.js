// The tiny task, for workerpool.

Reflect.get(globalThis, "importScripts")("workerpool.min.js");

Reflect.get(globalThis, "workerpool").worker({ tiny: (/** @type {number} */ index) => index + 1 });
