package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// CreateDatabase makes an empty database on the server at a postgres:// URL. It
// returns the database's URL and a function that drops it, connected or not.
func CreateDatabase(ctx context.Context, server string) (database string, drop func(context.Context) error, err error) {
	name := "hookline_test_" + strings.ToLower(rand.Text())
	database, err = editURL(server, func(u *url.URL, query url.Values) {
		u.Path = "/" + name
		query.Del("dbname")
	})
	if err != nil {
		return "", nil, err
	}
	if err := execute(ctx, server, "CREATE DATABASE "+name+" TEMPLATE template0"); err != nil {
		return "", nil, err
	}
	return database, func(ctx context.Context) error {
		return execute(ctx, server, "DROP DATABASE "+name+" WITH (FORCE)")
	}, nil
}

func execute(ctx context.Context, server, statement string) error {
	conn, err := pgconn.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, statement).Close(); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}

func editURL(server string, edit func(u *url.URL, query url.Values)) (string, error) {
	u, err := url.Parse(server)
	if err != nil || (u.Scheme != "postgres" && u.Scheme != "postgresql") {
		return "", errors.New("the server's address must be a postgres:// URL")
	}
	query := u.Query()
	edit(u, query)
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20") // libpq takes "+" literally.
	return u.String(), nil
}
