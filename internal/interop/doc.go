// Package interop holds only tests, in which other people's code judges Hookline: the npm
// Standard Webhooks library, a generated TypeScript client, and the snippets of docs/receivers.md.
// Run "npm ci" here first.
package interop
