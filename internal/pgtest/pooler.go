package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hookline/hookline/internal/testenv"
)

// Pooler is PgBouncer in transaction mode on a loopback port.
type Pooler struct {
	runner *runner
	url    string
}

// poolerConfig hands out server connections in turn, so that code which relies on
// session state fails soon and not only under load.
const poolerConfig = `[databases]
pooled = %s

[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
max_client_conn = 400
server_round_robin = 1
server_login_retry = 1
`

// StartPooler puts PgBouncer in front of the database at a postgres:// URL; ctx bounds
// only the start. If PgBouncer is not installed, the error wraps [testenv.ErrMissing].
func StartPooler(ctx context.Context, database string) (*Pooler, error) {
	program, err := testenv.Find("pgbouncer", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	target, err := poolerTarget(database)
	if err != nil {
		return nil, err
	}
	r, err := newRunner()
	if err != nil {
		return nil, err
	}
	p := &Pooler{runner: r}
	file := filepath.Join(r.dir, "pgbouncer.ini")
	_, err = onFreePort(func(port int) (err error) {
		p.url, err = editURL(database, func(u *url.URL, query url.Values) {
			u.Host, u.Path = fmt.Sprintf("%s:%d", loopback, port), "/pooled"
			query.Del("host")
			query.Del("port")
			query.Del("dbname")
			query.Set("sslmode", "disable")
		})
		if err != nil {
			return err
		}
		if err := os.WriteFile(file, fmt.Appendf(nil, poolerConfig, target, loopback, port), 0o600); err != nil {
			return err
		}
		if err := r.account.own(file); err != nil {
			return err
		}
		return r.serve(ctx, "process up", program, file)
	})
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	return p, nil
}

// URL reaches the database through the pooler.
func (p *Pooler) URL() string { return p.url }

// Close ends the pooler and its connections.
func (p *Pooler) Close() error {
	return errors.Join(p.runner.stop(os.Kill), p.runner.close())
}

// poolerTarget spells a database's URL in the way of PgBouncer's settings.
func poolerTarget(database string) (string, error) {
	c, err := pgconn.ParseConfig(database)
	if err != nil {
		return "", err
	}
	target := fmt.Appendf(nil, "port=%d", c.Port)
	for key, value := range map[string]string{"host": c.Host, "dbname": c.Database, "user": c.User, "password": c.Password} {
		if value != "" {
			target = fmt.Appendf(target, " %s='%s'", key, strings.ReplaceAll(value, "'", "''"))
		}
	}
	return string(target), nil
}
