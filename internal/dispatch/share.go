package dispatch

const (
	nodeSockets = 4096
	nodeBytes   = 96 << 20
	// nodeExtras bounds the attempts that run beside another of their lane. If busy
	// receivers all hang at once, that leaves a first attempt each for 2,000 lanes.
	nodeExtras = 1536
	// scopeFraction is how many scopes it takes to use up a node.
	scopeFraction = 4
	// smallEvent is the size up to which the cap on sockets bounds memory well enough.
	smallEvent = 16 << 10
)

// A rank is how many eighths of the caps an attempt may fill. Receivers that hang
// only ever get the lower ranks, which leaves the rest to those that answer.
const (
	rankUnearnedExtra = 1 // beside more running attempts than the receiver has lately answered
	rankHung          = 4
	rankEarnedExtra   = 6
	rankUnprovenFirst = 7
	rankProvenFirst   = 8
)

type usage struct{ sockets, bytes int }

// shares divides a node's sockets and memory among running attempts.
type shares struct {
	node   usage
	extras int
	scopes map[string]usage
}

func (u usage) below(rank, fraction, size int) bool {
	return u.sockets < nodeSockets*rank/8/fraction && (size <= smallEvent || u.bytes < nodeBytes*rank/8/fraction)
}

func (s *shares) admit(scope string, rank, size int) bool {
	return (rank != rankEarnedExtra || s.extras < nodeExtras) && s.node.below(rank, 1, size) && s.scopes[scope].below(rank, scopeFraction, size)
}

// add counts an attempt in with 1, or out with -1.
func (s *shares) add(scope string, attempts, size int, extra bool) {
	if extra {
		s.extras += attempts
	}
	if size <= smallEvent {
		size = 0
	}
	s.node = usage{s.node.sockets + attempts, s.node.bytes + attempts*size}
	if u := s.scopes[scope]; u.sockets+attempts == 0 {
		delete(s.scopes, scope)
	} else {
		s.scopes[scope] = usage{u.sockets + attempts, u.bytes + attempts*size}
	}
}
