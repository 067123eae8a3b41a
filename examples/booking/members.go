package main

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"slices"
)

// user is who makes a request. Their role is not here: it is read where it is relied on.
type user struct{ id, organisation string }

// signIn stands in for the application's own sign-in. It believes the name in Basic authentication.
func (a *app) signIn(r *http.Request) (u user, err error) {
	u.id, _, _ = r.BasicAuth()
	err = a.db.sql.QueryRowContext(r.Context(), `SELECT organisation FROM members WHERE id = $1`, u.id).Scan(&u.organisation)
	if errors.Is(err, sql.ErrNoRows) {
		err = refusal{http.StatusUnauthorized, "sign in as a member, such as owner-1, with any password"}
	}
	return u, err
}

// setRole lets an owner promote or demote another member.
func (a *app) setRole(ctx context.Context, by user, id, role string) error {
	if !slices.Contains([]string{"admin", "member"}, role) {
		return refusal{http.StatusBadRequest, "role must be admin or member"}
	}
	return a.db.inTx(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE members SET role = $1 WHERE id = $2 AND organisation = $3 AND role <> 'owner'
			AND EXISTS (SELECT 1 FROM members WHERE id = $4 AND role = 'owner') RETURNING id`, role, id, by.organisation, by.id).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return refusal{http.StatusForbidden, "only an owner changes roles, and only those of the organisation's admins and members"}
		}
		return err
	})
}
