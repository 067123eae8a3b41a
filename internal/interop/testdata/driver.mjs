import { readFileSync } from "node:fs";

for (const c of JSON.parse(readFileSync(0, "utf8"))) {
  const request = [c.Timestamp, c.Signatures, Buffer.from(c.Body, "base64")];
  console.log({
    standard: () => verifyStandard(c.Key, c.ID, ...request),
    hex: () => verifyHex(c.Key, ...request),
    ed25519: () => verifyEd25519(c.Key, c.Subscription, c.ID, ...request),
  }[c.Scheme]() ? "true" : "false");
}
