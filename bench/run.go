package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/servetest"
)

const (
	awaitTimeout = time.Minute
	allEvents    = `,"events":["*"]`
	// highLimits make the sender, not its politeness, what is measured.
	highLimits = `,"max_concurrency":64,"rate_limit":1000000`
	// neighbourEvents is more than a hung subscription may have in flight, so it hangs again after a timeout.
	neighbourEvents = 12
)

// A run is one case on one sender, once.
type run struct {
	scenario
	cleanUps
	lab      *lab
	sender   string
	prefix   string // of its scopes, which are new even where the store is not
	store    *storage
	receiver *receiver
	client   *fasthttp.Client
	nodes    []*servetest.Node
	engine   *embedded // in the place of nodes
	events   int       // published to the healthy subscriptions
	figures  figures
}

// An observer adds figures to a run whose sender has just started. It must call [run.load].
type observer func(context.Context, *run) error

// measure is the one way in which a case runs.
func (l *lab) measure(ctx context.Context, s scenario, sender string, observe observer) (_ figures, err error) {
	l.runs++
	r := &run{scenario: s.shaped(l.options), lab: l, sender: sender, prefix: fmt.Sprint("run", l.runs), client: &fasthttp.Client{}, figures: figures{}}
	defer func() { err = errors.Join(err, r.close()) }()
	if r.receiver, err = startReceiver(r.scenario, l.certificate); err != nil {
		return nil, err
	}
	r.onClose(r.receiver.close)
	defer r.receiver.release() // first, since a sender waits for its attempts before it stops
	defer r.client.CloseIdleConnections()
	if err := r.findStorage(ctx); err != nil {
		return nil, err
	}
	if err := r.startSender(ctx); err != nil {
		return nil, err
	}
	if observe == nil {
		return r.figures, r.load(ctx)
	}
	return r.figures, observe(ctx, r)
}

func (r *run) baseline() bool { return !slices.Contains(bothStores, r.sender) }

func (r *run) privateTargets() string {
	return r.receiver.listener.Addr().String() + "," + r.lab.seedReceiver.Listener.Addr().String()
}

func (r *run) scope(number int) string { return r.prefix + "-" + strconv.Itoa(number) }

// url returns the address of a scope's resource; turn picks the node.
func (r *run) url(turn int, scope, resource string) string {
	return r.nodes[turn%len(r.nodes)].URL() + "/v1/scopes/" + scope + "/" + resource
}

func (r *run) startSender(ctx context.Context) (err error) {
	if r.Embedded {
		if r.engine, err = r.embed(ctx); err == nil {
			r.onClose(r.engine.close)
			r.engine.start(ctx)
		}
		return err
	}
	for range r.Nodes {
		if err := r.addNode(ctx); err != nil {
			return err
		}
	}
	if r.Seed != nil { // shows that the node opened the store that was seeded
		err = r.call(http.MethodGet, r.url(0, seedScope, "subscriptions/"+r.store.seeded), nil)
	}
	return err
}

// load subscribes, publishes, and waits for every delivery.
func (r *run) load(ctx context.Context) error {
	if err := r.subscribe(ctx); err != nil {
		return err
	}
	return r.deliver(ctx)
}

// subscribe creates the subscriptions, waits until they are verified, and sets the neighbours hanging.
func (r *run) subscribe(ctx context.Context) error {
	group, creating := errgroup.WithContext(ctx)
	group.SetLimit(8)
	created := 0
	create := func(scope, kind string, count int, settings string) {
		for i := range count {
			body := fmt.Appendf(nil, `{"url":"%s%s%d"%s}`, r.receiver.url, kind, i+1, settings)
			group.Go(func() error { return r.createSubscription(creating, scope, body) })
			created++
		}
	}
	for i := range r.Scopes {
		create(r.scope(i), healthyPath, r.Fanout, allEvents+highLimits+r.Settings)
		create(r.scope(i), hungPath, r.Hung, allEvents)
		create(r.scope(i), unmatchedPath, r.Unmatched, r.Mismatch)
	}
	var neighbours []string
	for left := r.Neighbours; left > 0; left -= r.Crowding {
		scope := r.scope(r.Scopes + len(neighbours))
		neighbours = append(neighbours, scope)
		create(scope, hungPath, min(left, r.Crowding), allEvents)
	}
	if err := group.Wait(); err != nil || r.baseline() {
		return err
	}
	if err := await(ctx, "verification", func() bool { return int(r.receiver.verifications.Load()) >= created }); err != nil {
		return err
	}
	events := slices.Repeat([]hookline.NewEvent{{Type: eventType, Data: appendData(nil, 0, sampleFields(r.DataBytes))}}, neighbourEvents)
	for _, scope := range neighbours {
		if err := r.post(ctx, 0, scope, events); err != nil {
			return err
		}
	}
	// The last verifications have yet to be recorded, and several nodes to share out their work.
	return sleep(ctx, time.Duration(r.Nodes*r.Nodes)*100*time.Millisecond)
}

func (r *run) createSubscription(ctx context.Context, scope string, body []byte) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if r.engine == nil {
		return r.call(http.MethodPost, r.url(0, scope, "subscriptions"), func(req *fasthttp.Request) { req.SetBodyRaw(body) })
	}
	var settings hookline.Settings
	if err = json.Unmarshal(body, &settings); err == nil {
		_, err = r.engine.CreateSubscription(ctx, scope, settings, nil)
	}
	return err
}

// call makes a request of the API that must succeed.
func (r *run) call(method, url string, writeBody func(*fasthttp.Request)) error {
	req, resp := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(req)
	defer fasthttp.ReleaseResponse(resp)
	req.SetRequestURI(url)
	req.Header.SetMethod(method)
	req.Header.Set("Authorization", "Bearer "+servetest.APIKey)
	if writeBody != nil {
		req.Header.SetContentType("application/json")
		writeBody(req)
	}
	if err := r.client.DoTimeout(req, resp, 30*time.Second); err != nil {
		return fmt.Errorf("%s %s: %w", method, url, err)
	}
	if resp.StatusCode()/100 != 2 {
		return fmt.Errorf("%s %s: %d %.300s", method, url, resp.StatusCode(), resp.Body())
	}
	return nil
}

// await returns once done is true, and fails when ctx ends or a minute has passed.
func await(ctx context.Context, what string, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	for !done() {
		if err := sleep(ctx, 2*time.Millisecond); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
