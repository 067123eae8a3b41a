version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errchkjson
    - errorlint
    - forcetypeassert
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usetesting

  settings:
    # Imports point one way:
    # cmd → cli → api, portal, drivers → root → dispatch, upkeep → store, leaves.
    # Tests may import what they need. A "$" ends an exact package name.
    depguard:
      rules:
        library:
          files: ["!$test", "!**/cmd/**", "!**/internal/cli/**"]
          deny:
            - pkg: github.com/hookline/hookline/internal/cli
              desc: only cmd imports the command line
        root:
          files: ["${config-path}/*.go", "!$test"]
          deny:
            - &api {pkg: github.com/hookline/hookline/api, desc: the engine imports no handler}
            - &portal {pkg: github.com/hookline/hookline/portal, desc: the engine imports no handler}
            - &sqlite {pkg: github.com/hookline/hookline/sqlite, desc: embedders link only the driver they use}
            - &postgres {pkg: github.com/hookline/hookline/postgres, desc: embedders link only the driver they use}
            - &modernc {pkg: modernc.org/sqlite, desc: embedders link only the driver they use}
            - &pgx {pkg: github.com/jackc/pgx, desc: embedders link only the driver they use}
        handlers:
          files: ["${config-path}/api/**", "${config-path}/portal/**", "!$test"]
          list-mode: lax
          allow: [github.com/hookline/hookline/internal/rawjson] # Plain JSON handling, no part of the engine.
          deny:
            - pkg: github.com/hookline/hookline/internal
              desc: handlers use only the public API
            - *sqlite
            - *postgres
            - *modernc
            - *pgx
        drivers:
          files: ["${config-path}/sqlite/**", "${config-path}/postgres/**", "!$test"]
          deny: [*api, *portal]
        workers:
          files: ["**/internal/{dispatch,upkeep}/**", "!$test"]
          deny:
            - &root {pkg: github.com/hookline/hookline$, desc: the root package is above this one}
            - *api
            - *portal
            - *sqlite
            - *postgres
            - *modernc
            - *pgx
        store:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - &dispatch {pkg: github.com/hookline/hookline/internal/dispatch, desc: the workers are above this package}
            - &upkeep {pkg: github.com/hookline/hookline/internal/upkeep, desc: the workers are above this package}
            - *root
            - *api
            - *portal
            - *sqlite
            - *postgres
            - *modernc
            - *pgx
        leaves:
          files: ["**/internal/{catalog,egress,match,rawjson,render,seal}/**", "!$test"]
          deny:
            - pkg: github.com/hookline/hookline/internal/store
              desc: leaves know nothing of storage
            - *dispatch
            - *upkeep
            - *root
            - *api
            - *portal
            - *sqlite
            - *postgres
        signature:
          files: ["${config-path}/signature/**", "!$test"]
          deny:
            - pkg: github.com/hookline/hookline
              desc: receivers import this package without the engine
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback
        - (github.com/jackc/pgx/v5.Tx).Rollback
    misspell:
      locale: UK
      mode: restricted # Comments only: protocols and libraries spell their own names.
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hookline/hookline]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-serial-runners: true
