package portal

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/hookline/hookline"
)

// badge is a status in a word, with a tone: good, warn, bad, info or none.
type badge struct{ Tone, Text string }

func health(s hookline.Subscription) badge {
	switch {
	case s.Status == hookline.StatusDisabled:
		return badge{"bad", "Disabled"}
	case s.Status == hookline.StatusPaused:
		return badge{"", "Paused"}
	case s.Status == hookline.StatusPending:
		return badge{"info", "Verifying"}
	case !s.FailingSince.IsZero():
		return badge{"warn", "Failing"}
	}
	return badge{"good", "Active"}
}

func deliveryBadge(d hookline.Delivery) badge {
	switch {
	case d.Status == hookline.DeliveryDelivered:
		return badge{"good", "Delivered"}
	case d.Status == hookline.DeliveryFailed:
		return badge{"bad", "Failed"}
	case d.Status == hookline.DeliverySkipped:
		return badge{"", "Skipped"}
	case d.LastError != "":
		return badge{"warn", "Retrying"}
	}
	return badge{"info", "Pending"}
}

func eventBadge(state hookline.EventState) badge {
	return map[hookline.EventState]badge{
		hookline.EventRouted:    {"good", "Routed"},
		hookline.EventPending:   {"info", "Pending"},
		hookline.EventScheduled: {"info", "Scheduled"},
		hookline.EventCancelled: {"", "Cancelled"},
		hookline.EventRejected:  {"bad", "Rejected"},
	}[state]
}

func noticeBadge(kind hookline.NoticeKind) badge {
	return map[hookline.NoticeKind]badge{
		hookline.NoticeFailing:  {"warn", "Failing"},
		hookline.NoticeDisabled: {"bad", "Disabled"},
		hookline.NoticeExpired:  {"", "Expired"},
		hookline.NoticeRejected: {"bad", "Rejected"},
	}[kind]
}

// failure is an error code in plain words.
type failure struct{ name, advice string }

func failureOf(code hookline.ErrorCode) failure {
	return map[hookline.ErrorCode]failure{
		hookline.ErrorTimeout: {"Timed out",
			"The receiver did not answer in time. Answer 2xx as soon as the request is stored, and do slow work afterwards."},
		hookline.ErrorDNS: {"Name not found",
			"The URL’s host name could not be looked up. Check its spelling and its DNS records."},
		hookline.ErrorConnection: {"Connection failed",
			"The connection was refused, or broke before the answer. Check that the receiver is running and that no firewall is in the way."},
		hookline.ErrorTLS: {"TLS failed",
			"A secure connection could not be made. Check that the certificate is current, names this host and comes with its full chain."},
		hookline.ErrorBlocked: {"Destination not allowed",
			"Nothing was sent, because the URL leads to a private or reserved address or a closed port. Point it at a public HTTPS address."},
		hookline.ErrorInterrupted: {"Interrupted",
			"The sender stopped during this attempt, so the receiver may or may not have had it. There is nothing to fix at your end."},
		hookline.ErrorChallenge: {"Challenge not met",
			"The receiver answered, but not with the response to the verification challenge. Answer it, or echo the challenge as the body."},
		hookline.ErrorTemplate: {"Template failed",
			"Nothing was sent, because the template did not make valid JSON of this event. Fix the template, then resend."},
		hookline.ErrorSecretUnavailable: {"Secret unavailable",
			"Nothing was sent, because the signing secret could not be decrypted. Rotate the secret, or ask the operator to restore the encryption key."},
	}[code]
}

// answer says in a few words how an attempt ended.
func answer(status int, code hookline.ErrorCode) string {
	if status == 0 || code == hookline.ErrorChallenge {
		return cmp.Or(failureOf(code).name, string(code))
	}
	return strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
}

// explain says why an attempt failed, and what to do about it.
func explain(status int, code hookline.ErrorCode) string {
	switch {
	case code != hookline.ErrorHTTPStatus:
		return failureOf(code).advice
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "The receiver refused the request. Check that it holds the current signing secret and verifies the body’s raw bytes."
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return "The receiver takes no POST at this address. Check the URL’s path."
	case status == http.StatusGone:
		return "The receiver says that this address is gone for good. If the last attempt ends so, the subscription may be disabled."
	case status == http.StatusTooManyRequests:
		return "The receiver asked for fewer requests. Lower the subscription’s rate limit, or answer with Retry-After."
	case status >= 500:
		return "The receiver had an error of its own. Its logs from this time should say why."
	case status >= 400:
		return "The receiver did not accept the request. Check what it expects of the body and the headers."
	}
	return "Only a 2xx answer counts, and redirects are never followed. Set the URL to the final address."
}

func whyDisabled(reason hookline.DisabledReason) string {
	return map[hookline.DisabledReason]string{
		hookline.ReasonRepeatedFailure:    "Every attempt kept failing. Fix the receiver, turn the subscription on, and replay what it missed.",
		hookline.ReasonSignatureRejected:  "The receiver kept answering 401 or 403, so it may hold the wrong secret. Fix that, turn the subscription on, and replay what it missed.",
		hookline.ReasonGone:               "The receiver answered 410 Gone. If the address is back, turn the subscription on and replay what it missed.",
		hookline.ReasonVerificationFailed: "The receiver never accepted a verification request. Fix it, then turn the subscription on to try again.",
		hookline.ReasonAdminAction:        "An operator disabled it, and only an operator can turn it on again.",
	}[reason]
}

// outcome words what a form did.
func outcome(done string) string {
	return map[string]string{
		"saved":     "Changes saved.",
		"exists":    "This subscription was already added, and its secret is shown only once. If you do not have it, rotate it.",
		"verified":  "Verified: the receiver accepted the request.",
		"paused":    "Subscription paused.",
		"resumed":   "Subscription turned on. Replay to send what it missed.",
		"disabled":  "Subscription disabled.",
		"deleted":   "Subscription deleted.",
		"resent":    "Queued to be sent again.",
		"cancelled": "Event cancelled.",
		"revoked":   "Key revoked.",
	}[done]
}
