package portal

import (
	"time"

	"github.com/hookline/hookline"
)

// replayView is the form for a replay, and then its progress. Across scopes its subscription has no ID.
type replayView struct {
	Subscription hookline.Subscription
	Since, Until string
	Retention    time.Duration
	Faults       faults
	Replay       hookline.Replay
}

func (v *visit) replay(s hookline.Subscription) error {
	return v.replayForm(s, v.href(s, "replays"), func(since, _ time.Time) (hookline.Replay, error) {
		return v.engine.Replay(v.ctx, v.Scope, s.ID, since)
	})
}

func (v *visit) replayAll() error {
	return v.replayForm(hookline.Subscription{}, v.at("replays"), func(since, until time.Time) (hookline.Replay, error) {
		r, err := v.engine.ReplayAll(v.ctx, since, until)
		if err == nil && r.Subscriptions == 0 {
			err = refusal("", "no subscription is turned on, so there is nothing to replay to")
		}
		return r, err
	})
}

func (v *visit) replayForm(s hookline.Subscription, progressAt string, start func(since, until time.Time) (hookline.Replay, error)) error {
	view := replayView{Subscription: s, Since: "24 hours ago", Retention: v.engine.Config().Retention}
	if v.posted() {
		view.Since, view.Until = v.field("since"), v.field("until")
		r, err := view.start(v.engine.Now(), start)
		if err == nil {
			return v.redirect(progressAt+"/"+r.ID, "")
		}
		if view.Faults, err = v.blame(err, "since", "until"); err != nil {
			return err
		}
	}
	return show(v, "replay", "Replay missed events", view)
}

func (r replayView) start(now time.Time, start func(since, until time.Time) (hookline.Replay, error)) (hookline.Replay, error) {
	var until time.Time
	since, err := parseTime("since", r.Since, now)
	if err == nil && since.After(now) {
		err = refusal("since", moment(since)+" is in the future")
	}
	if err == nil && r.Until != "" {
		until, err = parseTime("until", r.Until, now)
	}
	if err != nil {
		return hookline.Replay{}, err
	}
	return start(since, until)
}

func (v *visit) replayAllProgress() error { return v.replayProgress(hookline.Subscription{}) }

func (v *visit) replayProgress(s hookline.Subscription) error {
	r, err := v.engine.GetReplay(v.ctx, v.Scope, v.r.PathValue("replay"))
	if err != nil {
		return err
	}
	v.Live = !r.Done
	return show(v, "replay-progress", "Replay", replayView{Subscription: s, Replay: r})
}
