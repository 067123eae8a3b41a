package api

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hookline/hookline"
)

type (
	subscriptionQuery struct {
		Status  hookline.Status `query:"status" enum:"active,pending,paused,disabled" doc:"Only subscriptions with this status."`
		Failing bool            `query:"failing" doc:"Only subscriptions whose latest attempts have all failed."`
		Limit   int             `query:"limit" minimum:"1" maximum:"100"`
		After   string          `query:"after"`
	}
	createInput struct {
		IdempotencyKey string `header:"Idempotency-Key"`
		Body           newSubscription
	}
	editInput struct {
		IfMatch string `header:"If-Match"`
		Body    subscriptionChanges
	}
	deleteInput struct {
		IfMatch string `header:"If-Match"`
	}
	rotation struct {
		GraceSeconds int `json:"grace_seconds,omitempty" minimum:"0" maximum:"604800" example:"86400" doc:"How long requests carry the old signature too, up to 7 days. By default the old secret ends at once."`
	}
	newTest struct {
		Type string          `json:"type" example:"booking.created" doc:"The type of event to send."`
		Data json.RawMessage `json:"data,omitempty" doc:"Sent if the catalogue has no example of the type."`
	}

	createdSubscription struct {
		Subscription  subscription `json:"subscription" doc:"The subscription."`
		Secret        string       `json:"secret,omitempty" example:"whsec_..." doc:"Signs its deliveries, and is never shown again. A repeat leaves it out."`
		RetrySchedule []float64    `json:"retry_schedule" nullable:"false" example:"[30,120,600,3600,21600]" doc:"The waits between attempts, in seconds."`
	}
	rotatedSubscription struct {
		Subscription subscription `json:"subscription" doc:"The subscription."`
		Secret       string       `json:"secret" example:"whsec_..." doc:"The new secret, which is never shown again."`
	}
	verification struct {
		Subscription subscription `json:"subscription" doc:"The subscription after the attempt."`
		Result       result       `json:"result" doc:"How the receiver answered."`
	}

	// tagged is an answer that holds a subscription.
	tagged[T any] struct {
		ETag string `header:"ETag" doc:"The subscription's version, for If-Match."`
		Body T
	}
	createOutput struct {
		Status int
		ETag   string `header:"ETag" doc:"The subscription's version, for If-Match."`
		Body   createdSubscription
	}
)

func (s *server) subscriptionRoutes() {
	const manage, waits = hookline.ActionManage, " When it answers, attempts under the old state have ended on every node."
	route(s, endpoint{
		route: "POST " + inScope + "/subscriptions", id: "createSubscription", tag: tagSubscriptions, needs: manage, status: http.StatusCreated,
		summary: "Create a subscription",
		about:   "It gets every event published after this answers; until it is verified they are held. A repeated Idempotency-Key answers 200, without the secret.",
	}, createSubscription)
	created := s.api.OpenAPI().Paths[inScope+"/subscriptions"].Post.Responses
	created["200"] = new(*created["201"])
	created["200"].Description = "A repeat"

	route(s, endpoint{
		route: "GET " + inScope + "/subscriptions", id: "listSubscriptions", tag: tagSubscriptions, needs: hookline.ActionRead,
		summary: "List subscriptions", about: "Newest first, with the queries of their URLs masked.",
	}, func(c call, in *subscriptionQuery) (*reply[list[subscription]], error) {
		page, err := c.engine.ListSubscriptions(c, c.scope, in.filter(), in.page())
		return showList(page, showSubscription), err
	})
	route(s, endpoint{
		route: "GET " + atSubscription, id: "getSubscription", tag: tagSubscriptions, needs: hookline.ActionRead,
		summary: "Get a subscription", about: "With its whole URL, and an ETag.",
	}, func(c call, _ *none) (*tagged[subscription], error) {
		return showTagged(c.engine.GetSubscription(c, c.scope, c.id))
	})
	route(s, endpoint{
		route: "PATCH " + atSubscription, id: "updateSubscription", tag: tagSubscriptions, needs: manage,
		summary: "Change a subscription", about: "Changes only the fields given, each as a whole; null restores the default." + waits,
	}, editSubscription)
	route(s, endpoint{
		route: "PUT " + atSubscription, id: "replaceSubscription", tag: tagSubscriptions, needs: manage,
		summary: "Replace a subscription", about: "Needs If-Match, url and events. Fields left out return to their defaults." + waits,
	}, editSubscription)
	route(s, endpoint{
		route: "DELETE " + atSubscription, id: "deleteSubscription", tag: tagSubscriptions, needs: manage,
		summary: "Delete a subscription", about: "Hides it and its deliveries at once." + waits,
	}, deleteSubscription)
	route(s, endpoint{
		route: "POST " + atSubscription + "/rotate-secret", id: "rotateSecret", tag: tagSubscriptions, needs: manage,
		summary: "Rotate the secret", about: "Makes a new secret and Ed25519 key." + waits,
	}, rotateSecret)
	route(s, endpoint{
		route: "POST " + atSubscription + "/verify", id: "verifySubscription", tag: tagSubscriptions, needs: manage,
		summary: "Verify now", about: "Makes one verification attempt, and answers 200 however it went.",
	}, func(c call, _ *none) (*tagged[verification], error) {
		sub, outcome, err := c.engine.VerifySubscription(c, c.scope, c.id)
		return &tagged[verification]{etag(sub.Version), verification{showSubscription(sub), showResult(outcome)}}, err
	})
	route(s, endpoint{
		route: "POST " + atSubscription + "/test", id: "sendTest", tag: tagSubscriptions, needs: manage, summary: "Send a test",
		about: "Sends the catalogue's example of the type, else data, else a small sample, and answers 200 however it went. " +
			"It is never retried and never counts towards disabling. A pending subscription is verified first.",
	}, func(c call, in *struct{ Body newTest }) (*reply[result], error) {
		if string(in.Body.Data) == "null" {
			in.Body.Data = nil
		}
		outcome, err := c.engine.SendTest(c, c.scope, c.id, in.Body.Type, in.Body.Data)
		return &reply[result]{showResult(outcome)}, err
	})
	route(s, endpoint{
		route: "POST " + atSubscription + "/disable", id: "disableSubscription", tag: tagSubscriptions,
		summary: "Disable a subscription", about: "Stops it until an operator sets active again, and tells its owner.",
	}, func(c call, _ *none) (*tagged[subscription], error) {
		return showTagged(c.engine.DisableSubscription(c, c.scope, c.id))
	})
	route(s, endpoint{
		route: "GET /v1/subscriptions", id: "listAllSubscriptions", tag: tagSubscriptions,
		summary: "List subscriptions in all scopes", about: "Newest first, with the queries of their URLs masked.",
	}, func(c call, in *subscriptionQuery) (*reply[list[subscription]], error) {
		page, err := c.engine.ListAllSubscriptions(c, in.filter(), in.page())
		return showList(page, showSubscription), err
	})
}

func (q *subscriptionQuery) filter() hookline.SubscriptionFilter {
	return hookline.SubscriptionFilter{Status: q.Status, Failing: q.Failing}
}

func (q *subscriptionQuery) page() hookline.Page {
	return hookline.Page{After: q.After, Limit: q.Limit}
}

func showTagged(s hookline.Subscription, err error) (*tagged[subscription], error) {
	return &tagged[subscription]{etag(s.Version), showSubscription(s)}, err
}

func createSubscription(c call, in *createInput) (*createOutput, error) {
	if err := fields(in.Body).checkReadOnly(nil); err != nil {
		return nil, err
	}
	wanted, err := fields(in.Body).over(nil)
	if err != nil {
		return nil, err
	}
	made, err := c.engine.CreateSubscription(c, c.scope, wanted.Settings, &hookline.CreateOptions{
		Paused: !wanted.Active, IdempotencyKey: in.IdempotencyKey, Secret: wanted.Secret, Verified: wanted.Verified,
	})
	out := &createOutput{Status: http.StatusCreated, ETag: etag(made.Subscription.Version), Body: createdSubscription{
		Subscription: showSubscription(made.Subscription), Secret: made.Secret,
		RetrySchedule: showEach(c.engine.Config().RetrySchedule, time.Duration.Seconds),
	}}
	if made.Secret == "" {
		out.Status = http.StatusOK
	}
	return out, err
}

// editSubscription serves PATCH and PUT, which differ in what the given fields are laid over.
func editSubscription(c call, in *editInput) (*tagged[subscription], error) {
	given, replace := fields(in.Body), c.request.Method == http.MethodPut
	return showTagged(c.engine.UpdateSubscription(c, c.scope, c.id, func(s *hookline.Subscription) error {
		if replace && in.IfMatch == "" {
			return newProblem(http.StatusPreconditionRequired, "If-Match", "is required for PUT; send the ETag that you fetched, or * for any")
		}
		if !ifMatch(c.request.Header, s.Version) {
			return hookline.ErrStale
		}
		base, err := fieldsOf(*s)
		if err != nil {
			return err
		}
		if err := given.checkReadOnly(base); err != nil {
			return err
		}
		if replace {
			base = nil
		}
		wanted, err := given.over(base)
		if !wanted.sameAs(s) {
			s.Settings = wanted.Settings
		}
		s.Active = wanted.Active
		return err
	}))
}

func deleteSubscription(c call, in *deleteInput) (*none, error) {
	var version int64
	if in.IfMatch != "" && in.IfMatch != "*" {
		s, err := c.engine.GetSubscription(c, c.scope, c.id)
		if err != nil {
			return nil, err
		}
		if version = s.Version; !ifMatch(c.request.Header, version) {
			return nil, hookline.ErrStale
		}
	}
	return nil, c.engine.DeleteSubscription(c, c.scope, c.id, version)
}

func rotateSecret(c call, in *struct{ Body *rotation }) (*tagged[rotatedSubscription], error) {
	var grace time.Duration
	if in.Body != nil {
		grace = time.Duration(in.Body.GraceSeconds) * time.Second
	}
	made, err := c.engine.RotateSecret(c, c.scope, c.id, grace)
	return &tagged[rotatedSubscription]{etag(made.Subscription.Version), rotatedSubscription{showSubscription(made.Subscription), made.Secret}}, err
}

func etag(version int64) string { return `"` + strconv.FormatInt(version, 10) + `"` }

// ifMatch reports whether a request's If-Match, if it has one, allows a version. Weak tags
// count, since a proxy that compresses weakens ours, and so do tags whose quotes a shell ate.
func ifMatch(header http.Header, version int64) bool {
	tags, current := strings.Join(header.Values("If-Match"), ","), etag(version)
	for tag := range strings.SplitSeq(tags, ",") {
		if tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/"); tag == "*" || tag == current || `"`+tag+`"` == current {
			return true
		}
	}
	return tags == ""
}
