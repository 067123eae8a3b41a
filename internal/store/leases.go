package store

import (
	"context"
	"time"
)

// Shards is how many slices the subscriptions are leased in.
const Shards = 64

// Shard returns the slice that a subscription belongs to.
func Shard(subscription ID) int { return int(subscription[15]) % Shards }

// The roles in which a node can be alive. Only a sending one is given shards.
const (
	NodeSending = "sending"
	NodeLeaving = "leaving"
	NodeAPI     = "api"
	NodeStandby = "standby"
)

// Node is a running Hookline.
type Node struct {
	ID         ID
	Name, Role string
	Shards     int
}

// Join starts a node's lease.
func Join(n Node, lease time.Duration) Statement {
	return statement(`INSERT INTO hookline.nodes (id, name, role, expires_at) VALUES ($1, $2, $3, hookline.now() + $4)`,
		n.ID, n.Name, n.Role, lease.Microseconds())
}

// Evict ends a node's lease and, with senders, that of every sending node. No node may take the shards
// that they still hold for the time rest, in which their last attempts count against a rate.
// It also forgets the nodes whose leases have run out.
func Evict(node ID, senders bool, rest time.Duration) []Statement {
	const evicted = `(n.id = $1 OR $2 AND n.role IN ('sending', 'leaving'))`
	return []Statement{
		statement(`UPDATE hookline.shards SET free_at = hookline.now() + $3 WHERE shard IN (SELECT s.shard FROM hookline.shards s
			WHERE s.node IN (SELECT n.id FROM hookline.nodes n WHERE `+evicted+` AND n.expires_at > hookline.now()) FOR UPDATE SKIP LOCKED)`,
			node, senders, rest.Microseconds()),
		statement(`DELETE FROM hookline.nodes WHERE id IN (SELECT n.id FROM hookline.nodes n
			WHERE `+evicted+` OR n.expires_at < hookline.now() FOR UPDATE SKIP LOCKED)`, node, senders),
	}
}

// Renew extends a node's lease, unless it has run out; renewed gets the id if it had not.
func Renew(renewed *[]ID, n Node, lease time.Duration) Statement {
	return into(renewed, scalar, statement(`UPDATE hookline.nodes SET role = $2, expires_at = hookline.now() + $3
		WHERE id = $1 AND expires_at > hookline.now() RETURNING id`, n.ID, n.Role, lease.Microseconds()))
}

const liveNode = `SELECT id FROM hookline.nodes WHERE id = $1 AND expires_at > hookline.now()`

// Fence gives alive the node's id if its lease still runs by the database's clock.
func Fence(alive *[]ID, node ID) Statement {
	return into(alive, scalar, statement(liveNode, node))
}

// AssumeLease fails its transaction with ErrBusy unless the node's lease still runs.
func AssumeLease(node ID) Statement {
	return statement(`SELECT hookline.outdated() WHERE NOT EXISTS (`+liveNode+`)`, node)
}

// LiveNodes returns the nodes whose leases run, oldest first.
func LiveNodes(ctx context.Context, c Conn) ([]Node, error) {
	return list(ctx, c, func(n *Node) []any { return []any{&n.ID, &n.Name, &n.Role, &n.Shards} },
		statement(`SELECT n.id, n.name, n.role, (SELECT count(*) FROM hookline.shards s WHERE s.node = n.id)
			FROM hookline.nodes n WHERE n.expires_at > hookline.now() ORDER BY n.id`))
}

// Acquire takes up to n shards that no live node holds; held gets all that the node then has, in order.
func Acquire(ctx context.Context, tx Tx, held *[]int, node ID, n int) error {
	const free = `s.free_at <= hookline.now()
		AND NOT EXISTS (SELECT 1 FROM hookline.nodes n WHERE n.id = s.node AND n.expires_at > hookline.now())`
	// The rows are locked first, so that the update sees the node of whoever took one just before.
	locked, err := list(ctx, tx, scalar[int64], statement(`SELECT s.shard FROM hookline.shards s WHERE `+free+`
		ORDER BY s.shard LIMIT $1 FOR UPDATE SKIP LOCKED`, max(n, 0)))
	tx.Defer(
		bulk(`UPDATE hookline.shards AS s SET node = batch.node FROM batch WHERE s.shard = batch.number AND `+free,
			column("number", locked, itself), column("node", locked, func(int64) ID { return node })),
		into(held, scalar, statement(`SELECT shard FROM hookline.shards WHERE node = $1 ORDER BY shard`, node)))
	return err
}

// Release gives up a shard, which no node may take for the time rest.
func Release(node ID, shard int, rest time.Duration) Statement {
	return statement(`UPDATE hookline.shards SET node = NULL, free_at = hookline.now() + $3 WHERE shard = $2 AND node = $1`,
		node, shard, rest.Microseconds())
}

// Edit names a version of a subscription.
type Edit struct {
	Scope        string
	Subscription ID
	Version      int64
}

// Edit names the subscription's present version.
func (s *Subscription) Edit() Edit { return Edit{s.Scope, s.ID, s.Version} }

func editColumns(edits []Edit) []Column {
	return []Column{
		column("subscription", edits, func(e Edit) ID { return e.Subscription }),
		column("version", edits, func(e Edit) int64 { return e.Version }),
	}
}

// Unsettled finds the edits that their subscription's sender has not confirmed.
func Unsettled(edits *[]Edit) Statement {
	return into(edits, func(e *Edit) []any { return []any{&e.Scope, &e.Subscription, &e.Version} },
		statement(`SELECT scope, id, version FROM hookline.subscriptions WHERE settled < version`))
}

// Settle confirms that no attempt runs, or will start, under a version before each edit's.
func Settle(edits []Edit) Statement {
	return bulk(`UPDATE hookline.subscriptions AS s SET settled = batch.version FROM batch
		WHERE s.id = batch.subscription AND s.settled < batch.version`, editColumns(edits)...)
}

// Settling reports whether a live node has yet to confirm one of the edits.
// A node that takes a shard later reads its subscriptions afresh.
func Settling(ctx context.Context, c Conn, edits []Edit) (bool, error) {
	return exists(ctx, c, bulk(`SELECT 1 FROM hookline.subscriptions s, hookline.shards h, hookline.nodes n, batch
		WHERE s.id = batch.subscription AND s.settled < batch.version AND h.shard = batch.shard AND n.id = h.node AND n.expires_at > hookline.now()`,
		append(editColumns(edits), column("shard", edits, func(e Edit) int64 { return int64(Shard(e.Subscription)) }))...))
}
