// A service worker that answers only when the page itself cannot be fetched. It stores nothing, so it is never stale.
const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8" />
<meta name="viewport" content="width=device-width, initial-scale=1" />
<title>Intray</title>
<style>
  :root { color-scheme: light dark; background: light-dark(#f5f5f7, #111215); font: 16px/1.5 system-ui, sans-serif }
  body { display: grid; place-content: center; height: 100dvh; margin: 0 }
  main { max-width: 352px; padding: 24px }
  h1 { margin: 0; font-size: 22px; font-weight: 600 }
  p { color: light-dark(#454854, #c0c2cb) }
</style>
<main>
  <h1>Your inbox is out of reach</h1>
  <p>What you typed is kept on this device. This page opens by itself once the inbox is back.</p>
</main>
<script>
  const retry = () => setTimeout(() => fetch('/').then(({ ok }) => (ok ? location.reload() : retry()), retry), 1000);
  retry();
</script>`;

/** The library of a worker's types cannot be loaded beside the page's. */
interface FetchEvent extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

const outOfReach = (): Response =>
  new Response(PAGE, { status: 503, headers: { 'content-type': 'text/html' } });

self.addEventListener('fetch', (given) => {
  const event = given as FetchEvent;
  const { request } = event;
  if (request.mode !== 'navigate' || new URL(request.url).pathname !== '/') return;
  event.respondWith(
    fetch(request).then((response) => (response.status >= 500 ? outOfReach() : response), outOfReach),
  );
});
