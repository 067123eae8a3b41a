import createClient from "openapi-fetch";
import type { paths, webhooks } from "./schema.js";

declare const process: { argv: string[] };
const [baseUrl, key, url] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
const params = { path: { scope: "acme" } };

const made = await client.POST("/v1/scopes/{scope}/subscriptions", {
  params,
  body: { url, events: ["booking.*"], filters: { seats: [2, 3] } },
});
if (made.error) throw new Error(made.error.detail);

type Booking = webhooks["booking.created"]["post"]["requestBody"]["content"]["application/json"]["data"];
const data: Booking = { seats: 2, guest: { name: "Zoë" } };
const published = await client.POST("/v1/scopes/{scope}/events", { params, body: { type: "booking.created", data } });
if (published.error) throw new Error(published.error.detail);

// @ts-expect-error: the catalogue's $defs say that a name is a string.
const wrong: Booking = { seats: 2, guest: { name: 7 } };
const refused = await client.POST("/v1/scopes/{scope}/events", { params, body: { type: "booking.created", data: wrong } });

console.log(made.data.subscription.status, published.data.id, refused.error?.field);
