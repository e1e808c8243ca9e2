// A service worker that adds the cross-origin isolation headers to this site's own responses. It caches nothing.

/** @typedef {Event & { request: Request, respondWith(response: Promise<Response>): void }} Fetching */

/**
 * @param {Request} request
 * @returns {Promise<Response>}
 */
async function fetchIsolated(request) {
  const response = await fetch(request);
  // A redirect that the browser has yet to follow can be neither read nor rebuilt.
  if (response.status === 0) return response;
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}

self.addEventListener("fetch", (event) => {
  const fetching = /** @type {Fetching} */ (event);
  if (new URL(fetching.request.url).origin === self.location.origin) {
    fetching.respondWith(fetchIsolated(fetching.request));
  }
});
