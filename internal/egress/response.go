package egress

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

// The values of [Response.Error].
const (
	ErrorTimeout     = "timeout"
	ErrorDNS         = "dns"
	ErrorConnection  = "connection" // refused, reset, or a reply that is not HTTP within the header limit
	ErrorTLS         = "tls"
	ErrorBlocked     = "blocked"     // refused before anything was dialled
	ErrorInterrupted = "interrupted" // the context was cancelled
)

const (
	maxReplyHead  = 16 << 10
	maxReplyBody  = 64 << 10
	maxKeptBody   = 4 << 10
	readBuffer    = 2 << 10
	maxRetryAfter = 365 * 24 * time.Hour // far enough from overflow to add to
)

// Response is the outcome of one request. Exactly one of Status and Error is set.
type Response struct {
	// Status is the final status code, whatever became of the body.
	Status int
	// Error is one of the Error constants. Raw network errors are withheld, as they may hold addresses.
	Error string
	// RetryAfter is the wait the receiver asked for, a year at most; zero if absent, past or malformed.
	RetryAfter time.Duration
	// Header and the first 4 KiB of Body are set only for [Request.KeepReply].
	Header http.Header
	Body   []byte
}

// failure reports err under the code of the step that met it, unless time or the caller ended the step.
func failure(ctx context.Context, code string, err error) Response {
	var op *net.OpError
	switch {
	case errors.Is(ctx.Err(), context.Canceled), errors.Is(err, context.Canceled):
		code = ErrorInterrupted
	case ctx.Err() != nil, errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		code = ErrorTimeout
	case errors.As(err, &op) && op.Op == "remote error":
		code = ErrorTLS // an alert, which in TLS 1.3 can follow the handshake
	}
	return Response{Error: code}
}

// replyReader reads replies within a budget of bytes, counted as they come off the connection.
type replyReader struct {
	*bufio.Reader
	budget io.LimitedReader
}

func newReplyReader(r io.Reader) *replyReader {
	reader := &replyReader{budget: io.LimitedReader{R: r, N: maxReplyHead}}
	reader.Reader = bufio.NewReaderSize(&reader.budget, readBuffer)
	return reader
}

// allow lets n more bytes be consumed.
func (r *replyReader) allow(n int) { r.budget.N = int64(n - r.Buffered()) }

// readHead returns the next final reply. Interim ones are skipped, and spend the same budget.
// The body must not be closed, since that would read it to its end.
func (r *replyReader) readHead() (*http.Response, error) {
	for {
		head, err := http.ReadResponse(r.Reader, nil)
		switch {
		case err != nil:
			return nil, err
		case head.StatusCode < http.StatusContinue:
			return nil, errors.New("malformed status code")
		case head.StatusCode >= http.StatusOK, head.StatusCode == http.StatusSwitchingProtocols:
			return head, nil
		}
	}
}

// readBody reports whether the body ended within the budget with nothing behind it.
func (r *replyReader) readBody(head *http.Response, keep bool) (kept []byte, clean bool) {
	r.allow(maxReplyBody)
	var err error
	if keep {
		kept, err = io.ReadAll(io.LimitReader(head.Body, maxKeptBody))
	}
	if err == nil {
		_, err = io.Copy(io.Discard, head.Body)
	}
	return kept, err == nil && r.Buffered() == 0
}

func isSuccess(status int) bool { return status/100 == 2 }

func parseRetryAfter(value string) time.Duration {
	if value == "" {
		return 0
	}
	if strings.Trim(value, "0123456789") == "" {
		seconds, _ := strconv.ParseInt(value, 10, 64) // saturates on overflow
		return time.Duration(min(seconds, int64(maxRetryAfter/time.Second))) * time.Second
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	return min(max(time.Until(date), 0), maxRetryAfter)
}
