.PHONY: help build test lint ci demo bench faults

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  %-8s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the static binary bin/hookline
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/hookline

test: ## Run the tests; those that need a missing program skip
	go test ./...

lint: ## Run the static checks
	.ci/run lint

ci: ## Install what is missing, lint, and test with the race detector
	.ci/run

demo: ## Watch signed deliveries arrive, with no configuration
	go run ./cmd/hookline demo

bench: ## Measure against the baselines
	go run -C bench .

STORE ?= sqlite postgres
SEED ?= 1
FAULTS ?= 200
DELIVERIES ?= 1000000

faults: ## Run the long fault suite on each STORE; see docs/reliability.md
	for store in $(STORE); do \
		go test ./internal/faults -v -count=1 -timeout=0 -run "TestFaultSuite/$$store" -seed=$(SEED) -faults=$(FAULTS) -deliveries=$(DELIVERIES) || exit; \
	done
