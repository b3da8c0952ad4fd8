GO ?= go
# The linter is built outside go.mod, so that its dependencies are not the product's.
LINT_VERSION := v2.15.0
LINT ?= bin/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build demo test e2e lint

build:
	$(GO) build -o dayahead ./cmd/dayahead

demo: build
	./dayahead demo $(if $(LISTEN),--listen $(LISTEN))

test:
	$(GO) test ./...

# One package at a time: labs, browsers and the solver would otherwise compete for the cores.
e2e:
	test/install-e2e
	$(GO) test -tags e2e -count=1 -p 1 -timeout 25m ./...

lint: $(LINT)
	$(GO) vet -tags e2e ./...
	$(LINT) run ./...
	test/import-rule $(LINT)

$(LINT):
	GOBIN=$(abspath $(@D)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
