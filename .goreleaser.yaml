version: 2
project_name: hookline

builds:
  - main: ./cmd/hookline
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, README.md, deploy/hookline.service]
    format_overrides:
      - goos: windows
        formats: [zip]
