package dispatch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

// Lease is how long after its last renewal a node's work is free for others.
const Lease = 12 * time.Second

const (
	// leaseMargin is how long before that a node that could not renew cuts its attempts off.
	leaseMargin = 2 * time.Second
	heartbeat   = 2 * time.Second
	handover    = 100 * time.Millisecond // the heartbeat while shards are moving
	leaseRetry  = 500 * time.Millisecond
	beatTimeout = 5 * time.Second
)

// keeper keeps a node's lease, and its part of the shards.
type keeper struct {
	*Dispatcher
	node    store.Node
	sole    bool
	unlock  func() // set while the node may send
	held    []int
	drained drained
}

func (k *keeper) run(ctx context.Context) {
	hostname, _ := os.Hostname()
	k.node.Name = fmt.Sprintf("%s/%d", hostname, os.Getpid())
	defer context.AfterFunc(ctx, k.wakeLeases.Raise)()
	for ctx.Err() == nil {
		if err := k.serve(ctx); err != nil {
			k.Faults.Report("join", err)
			loop.Sleep(ctx, leaseRetry, nil)
		}
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), beatTimeout)
	defer cancel()
	if err := k.Write(leaving, store.Evict(k.node.ID, false, afterSending)...); err != nil {
		k.Faults.Report("leave", err)
	}
	if k.unlock != nil {
		k.unlock()
	}
	k.news.add(news{Nodes: true})
}

// role returns what the node can do now.
func (k *keeper) role() (string, error) {
	if !k.Sending {
		return store.NodeAPI, nil
	}
	if k.unlock == nil {
		sole, unlock, err := k.DB.LockSending()
		if errors.Is(err, store.ErrBusy) {
			return store.NodeStandby, nil
		} else if err != nil {
			return "", err
		}
		k.sole, k.unlock = sole, unlock
	}
	return store.NodeSending, nil
}

// serve runs one term: until the lease lapses, or ctx has ended and the shards are handed over.
func (k *keeper) serve(ctx context.Context) (err error) {
	if k.node.Role, err = k.role(); err != nil {
		return err
	}
	previous := k.node.ID
	k.node.ID, k.held, k.drained = k.Clock.NewID(), nil, nil
	t := &term{node: k.node.ID}
	t.ctx, t.end = context.WithCancel(context.WithoutCancel(ctx))
	lapse := time.AfterFunc(Lease-leaseMargin, t.end)
	defer func() {
		lapse.Stop()
		t.end()
		k.assign(nil, holdings{}, false)
	}()
	if err := k.Write(t.ctx, append(store.Evict(previous, k.sole, afterSending), store.Join(k.node, Lease))...); err != nil {
		return err
	}
	k.news.add(news{Nodes: true})

	for pause := time.Duration(0); loop.Sleep(t.ctx, pause, k.wakeLeases); {
		if ctx.Err() != nil && k.node.Role != store.NodeLeaving {
			k.node.Role = store.NodeLeaving
			defer time.AfterFunc(k.Timeout+time.Second, t.end).Stop()
		}
		began := time.Now()
		if pause, err = k.beat(t); err == nil {
			lapse.Reset(Lease - leaseMargin - time.Since(began))
		} else if t.ctx.Err() == nil {
			k.Faults.Report("renew the lease", err)
		}
		switch k.node.Role {
		case store.NodeLeaving:
			if len(k.held) == 0 {
				return nil
			}
		case store.NodeStandby:
			if role, err := k.role(); role != store.NodeStandby {
				return err
			}
		}
	}
	return nil
}

// beat renews the lease and moves as few shards as make the split even. It returns when to beat again.
func (k *keeper) beat(t *term) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(t.ctx, beatTimeout)
	defer cancel()
	var held []int
	var quota int
	var successor bool
	err := k.DB.Write(ctx, time.Second, func(tx store.Tx) error {
		var renewed []store.ID
		if err := tx.Run(ctx, store.Renew(&renewed, k.node, Lease)); err != nil {
			return err
		}
		if len(renewed) == 0 {
			t.end()
			return t.ctx.Err()
		}
		nodes, err := store.LiveNodes(ctx, tx)
		if err != nil {
			return err
		}
		for shard, rest := range k.drained {
			tx.Defer(store.Release(t.node, shard, rest))
		}
		nodes = slices.DeleteFunc(nodes, func(n store.Node) bool { return n.Role != store.NodeSending })
		quota, successor = portion(nodes, t.node), len(nodes) > 0
		return store.Acquire(ctx, tx, &held, t.node, quota-len(k.held))
	})
	if err != nil {
		return leaseRetry, err
	}
	var shards holdings
	if len(k.drained) > 0 {
		k.news.add(news{Nodes: true})
	}
	for i, shard := range held {
		if shards[shard] = draining; i < quota {
			shards[shard] = sending
		}
	}
	k.held, k.drained = held, k.assign(t, shards, successor)
	switch {
	case len(k.drained) > 0:
		return 0, nil
	case len(held) != quota:
		return handover, nil
	}
	if err := k.Clock.Sync(ctx, k.DB); err != nil {
		k.Faults.Report("read the clock", err)
	}
	return heartbeat, nil
}

func (k *keeper) assign(t *term, shards holdings, successor bool) drained {
	answer := make(chan drained, 1)
	k.call(func(w *writer) { answer <- w.hold(t, shards, successor) })
	return <-answer
}

// portion returns how many shards fall to a node. Every node works out the same split.
func portion(senders []store.Node, node store.ID) int {
	i := slices.IndexFunc(senders, func(n store.Node) bool { return n.ID == node })
	if i < 0 {
		return 0
	}
	return (store.Shards + len(senders) - 1 - i) / len(senders)
}
