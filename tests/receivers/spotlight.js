// Serves Spotlight's routes on loopback. Prints the port, then each envelope as Spotlight parsed
// and rendered it. Spotlight's telemetry starts in its command-line program, which is not loaded.
import { serve } from "@hono/node-server";

const server = "./node_modules/@spotlightjs/spotlight/dist/server";
const { default: routes } = await import(`${server}/routes/index.js`);
const { getBuffer } = await import(`${server}/utils/getBuffer.js`);
const { formatErrorEnvelope } = await import(`${server}/formatters/md/errors.js`);

getBuffer().subscribe((container) => {
  const [header, items] = container.getParsedEnvelope().envelope;
  console.log(JSON.stringify({ header, items, rendered: formatErrorEnvelope(container).join("\n") }));
});
serve({ fetch: routes.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => console.log(port));
