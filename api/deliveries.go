package api

import (
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
)

// errorCode is shown as null for a success.
type errorCode hookline.ErrorCode

func (errorCode) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Nullable: true, Enum: []any{
		hookline.ErrorHTTPStatus, hookline.ErrorTimeout, hookline.ErrorDNS, hookline.ErrorConnection, hookline.ErrorTLS, hookline.ErrorBlocked,
		hookline.ErrorInterrupted, hookline.ErrorChallenge, hookline.ErrorTemplate, hookline.ErrorSecretUnavailable,
	}}
}

type (
	delivery struct {
		ID             string                  `json:"id" format:"uuid" doc:"The same on every attempt; receivers see it as Webhook-Id."`
		SubscriptionID string                  `json:"subscription_id" format:"uuid" doc:"Whom the event is owed to."`
		EventID        string                  `json:"event_id" format:"uuid" doc:"The event."`
		EventType      string                  `json:"event_type" example:"booking.created" doc:"The event's type."`
		Subject        string                  `json:"subject" doc:"The event's subject, if it has one."`
		Status         hookline.DeliveryStatus `json:"status" enum:"pending,delivered,failed,skipped" doc:"A failed delivery ran out of attempts; a skipped one's subscription stopped wanting it."`
		AttemptCount   int                     `json:"attempt_count" doc:"Attempts so far, counting one that is running."`
		NextAttemptAt  *time.Time              `json:"next_attempt_at" doc:"When the next attempt is due, or null if there is none."`
		LastStatusCode *int                    `json:"last_status_code" doc:"The status of the last attempt, or null if it had no answer."`
		LastError      *errorCode              `json:"last_error" doc:"Why the last attempt failed, or null."`
		CreatedAt      time.Time               `json:"created_at" doc:"When the delivery was made."`
		Attempts       []attempt               `json:"attempts,omitzero" nullable:"false" doc:"Those that have ended. Only when fetched singly."`
	}
	attempt struct {
		Number     int        `json:"number" example:"1" doc:"From 1."`
		StatusCode *int       `json:"status_code" example:"200" doc:"The receiver's status, or null if it gave none."`
		DurationMS int64      `json:"duration_ms" doc:"How long it took."`
		Error      *errorCode `json:"error" doc:"Why it failed, or null for a success."`
		At         time.Time  `json:"at" doc:"When it began."`
	}
	result struct {
		StatusCode *int       `json:"status_code" example:"200" doc:"The receiver's status, or null if it gave none."`
		DurationMS int64      `json:"duration_ms" doc:"How long it took."`
		Error      *errorCode `json:"error" doc:"Why it failed, or null for a success."`
	}
	replay struct {
		ID            string    `json:"id" format:"uuid" doc:"For following its progress."`
		Since         time.Time `json:"since" doc:"The start of the period."`
		Until         time.Time `json:"until" doc:"The end of the period."`
		Subscriptions int       `json:"subscriptions" doc:"How many subscriptions it covers."`
		Queued        int       `json:"queued" doc:"Deliveries queued so far."`
		Progress      float64   `json:"progress" doc:"An estimate, from 0 to 1."`
		Done          bool      `json:"done" doc:"All are queued, though perhaps not yet sent."`
	}
	notice struct {
		ID             string                  `json:"id" format:"uuid" doc:"The notice's id."`
		Kind           hookline.NoticeKind     `json:"kind" doc:"What it is about."`
		SubscriptionID string                  `json:"subscription_id,omitempty" format:"uuid" doc:"The subscription concerned."`
		Reason         hookline.DisabledReason `json:"reason,omitempty" enum:"repeated_failure,signature_rejected,gone,verification_failed,admin_action" doc:"Why the subscription was disabled."`
		Message        string                  `json:"message" doc:"The same in plain words."`
		CreatedAt      time.Time               `json:"created_at" doc:"When it was raised."`
	}

	deliveryQuery struct {
		Status hookline.DeliveryStatus `query:"status" enum:"pending,delivered,failed,skipped" doc:"Only deliveries with this status."`
		Limit  int                     `query:"limit" minimum:"1" maximum:"100"`
		After  string                  `query:"after"`
	}
	newReplay struct {
		Since moment `json:"since" doc:"The start of the period. Needs a time zone."`
	}
	newReplayOfAll struct {
		Since moment `json:"since" doc:"The start of the period. Needs a time zone."`
		Until moment `json:"until,omitempty" doc:"The end of the period; now by default."`
	}
)

func (notice) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	schema.Properties["kind"].Enum = []any{hookline.NoticeFailing, hookline.NoticeDisabled, hookline.NoticeExpired, hookline.NoticeRejected}
	return schema
}

func showDelivery(d hookline.Delivery) delivery {
	return delivery{
		ID: d.ID, SubscriptionID: d.SubscriptionID, EventID: d.EventID, EventType: d.EventType, Subject: d.Subject,
		Status: d.Status, AttemptCount: d.AttemptCount, NextAttemptAt: orNull(d.NextAttemptAt),
		LastStatusCode: orNull(d.LastStatusCode), LastError: orNull(errorCode(d.LastError)), CreatedAt: d.CreatedAt,
	}
}

func showResult(r hookline.Result) result {
	return result{StatusCode: orNull(r.StatusCode), DurationMS: r.DurationMS, Error: orNull(errorCode(r.Error))}
}

func showAttempt(a hookline.Attempt) attempt {
	r := showResult(a.Result)
	return attempt{Number: a.Number, StatusCode: r.StatusCode, DurationMS: r.DurationMS, Error: r.Error, At: a.At}
}

func showReplay(r hookline.Replay, err error) (*reply[replay], error) {
	return &reply[replay]{replay(r)}, err
}

func (s *server) deliveryRoutes() {
	const read, manage = hookline.ActionRead, hookline.ActionManage
	route(s, endpoint{
		route: "GET " + atSubscription + "/deliveries", id: "listDeliveries", tag: tagDeliveries, needs: read,
		summary: "List deliveries", about: "One subscription's, newest first.",
	}, func(c call, in *deliveryQuery) (*reply[list[delivery]], error) {
		page, err := c.engine.ListDeliveries(c, c.scope, c.id, in.Status, hookline.Page{After: in.After, Limit: in.Limit})
		return showList(page, showDelivery), err
	})
	route(s, endpoint{
		route: "GET " + inScope + "/deliveries/{id}", id: "getDelivery", tag: tagDeliveries, needs: read,
		summary: "Get a delivery", about: "With each of its attempts.",
	}, func(c call, _ *none) (*reply[delivery], error) {
		d, err := c.engine.GetDelivery(c, c.scope, c.id)
		shown := showDelivery(d)
		shown.Attempts = showEach(d.Attempts, showAttempt)
		return &reply[delivery]{shown}, err
	})
	route(s, endpoint{
		route: "POST " + inScope + "/deliveries/{id}/resend", id: "resendDelivery", tag: tagDeliveries, needs: manage, status: http.StatusAccepted,
		summary: "Resend a delivery",
		about:   "Gives a finished delivery a new run of attempts under the same id. A pending one, or one whose subscription is paused or disabled, gets 409.",
	}, func(c call, _ *none) (*reply[delivery], error) {
		d, err := c.engine.Resend(c, c.scope, c.id)
		return &reply[delivery]{showDelivery(d)}, err
	})
	route(s, endpoint{
		route: "GET " + inScope + "/notices", id: "listNotices", tag: tagDeliveries, needs: read,
		summary: "List notices", about: "Warnings and disablings, newest first.",
	}, func(c call, in *pageQuery) (*reply[list[notice]], error) {
		page, err := c.engine.ListNotices(c, c.scope, in.page())
		return showList(page, func(n hookline.Notice) notice { return notice(n) }), err
	})
	s.replayRoutes()
}

func (s *server) replayRoutes() {
	progress := func(c call, _ *none) (*reply[replay], error) { return showReplay(c.engine.GetReplay(c, c.scope, c.id)) }
	route(s, endpoint{
		route: "POST " + atSubscription + "/replay", id: "replaySubscription", tag: tagReplays, needs: hookline.ActionManage, status: http.StatusAccepted,
		summary: "Replay to a subscription",
		about:   "Queues, in the background, every kept event since a time that matches the subscription now and is neither delivered nor pending.",
	}, func(c call, in *struct{ Body newReplay }) (*reply[replay], error) {
		since, err := in.Body.Since.parse("since")
		if err != nil {
			return nil, err
		}
		return showReplay(c.engine.Replay(c, c.scope, c.id, since))
	})
	route(s, endpoint{
		route: "GET " + inScope + "/replays/{id}", id: "getReplay", tag: tagReplays, needs: hookline.ActionRead,
		summary: "Follow a replay", about: "Its progress within this scope.",
	}, progress)
	route(s, endpoint{
		route: "POST /v1/replay", id: "replayAll", tag: tagReplays, status: http.StatusAccepted,
		summary: "Replay in all scopes", about: "Replays a period to every subscription that is not paused or disabled.",
	}, func(c call, in *struct{ Body newReplayOfAll }) (*reply[replay], error) {
		since, err := in.Body.Since.parse("since")
		if err != nil {
			return nil, err
		}
		until, err := in.Body.Until.parse("until")
		if err != nil {
			return nil, err
		}
		return showReplay(c.engine.ReplayAll(c, since, until))
	})
	route(s, endpoint{
		route: "GET /v1/replays/{id}", id: "getReplayOfAll", tag: tagReplays,
		summary: "Follow a replay in all scopes", about: "Its progress over every scope.",
	}, progress)
}
