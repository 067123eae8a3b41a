import { Webhook, WebhookAsymmetric, WebhookVerificationError } from "standardwebhooks";

const check = (verifier, id, timestamp, signatures, body) => {
  try {
    verifier.verify(body, { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signatures });
    return true;
  } catch (error) {
    if (error instanceof WebhookVerificationError) return false;
    throw error;
  }
};
const verifyStandard = (secret, ...request) => check(new Webhook(secret), ...request);
const verifyEd25519 = (key, endpoint, ...request) => check(new WebhookAsymmetric(endpoint, [key]), ...request);
