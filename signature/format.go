// Package signature signs and verifies webhooks in Hookline's three formats.
//
// It depends on the standard library alone, so a receiver can import it
// without taking on the sender. Receivers want [Verifier].
package signature

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
)

// Format decides a request's headers, the text that is signed and how the
// signature is written.
type Format string

const (
	// Standard follows Standard Webhooks: "v1," and the base64 HMAC-SHA256 of
	// "id.timestamp.body", or "v2a," and an Ed25519 signature.
	Standard Format = "standard"
	// Hex is "v1=" and the hexadecimal HMAC-SHA256 of "timestamp.body".
	Hex Format = "hex"
	// XWebhook signs as Hex does, under X-Webhook-* headers.
	XWebhook Format = "x-webhook"
)

// HeaderNames holds the canonical names of a format's request headers.
type HeaderNames struct {
	ID        string
	EventID   string // empty for XWebhook, which has no such header
	Timestamp string
	Signature string
}

// Headers returns the names of the headers that f sends.
func (f Format) Headers() HeaderNames {
	if f == XWebhook {
		return HeaderNames{ID: "X-Webhook-Id", Timestamp: "X-Webhook-Timestamp", Signature: "X-Webhook-Signature"}
	}
	return HeaderNames{ID: "Webhook-Id", EventID: "Webhook-Event-Id", Timestamp: "Webhook-Timestamp", Signature: "Webhook-Signature"}
}

// Check reports an error unless f is one of the three formats.
func (f Format) Check() error {
	if f != Standard && f != Hex && f != XWebhook {
		return fmt.Errorf("unknown format %q: use %s, %s or %s", f, Standard, Hex, XWebhook)
	}
	return nil
}

// appendPreamble appends the part of the signed text that precedes the body.
func (f Format) appendPreamble(dst []byte, id string, timestamp int64) []byte {
	if f == Standard {
		dst = append(append(dst, id...), '.')
	}
	return append(strconv.AppendInt(dst, timestamp, 10), '.')
}

// appendMAC appends an HMAC as one item of the signature header.
func (f Format) appendMAC(dst, mac []byte) []byte {
	if f == Standard {
		return base64.StdEncoding.AppendEncode(append(dst, hmacLabel...), mac)
	}
	return hex.AppendEncode(append(dst, "v1="...), mac)
}

// The labels that Standard Webhooks puts before each kind of signature.
const (
	hmacLabel    = "v1,"
	ed25519Label = "v2a,"
)
