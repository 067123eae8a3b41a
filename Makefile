.PHONY: help build test lint ci demo bench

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
