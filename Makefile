GO ?= go
# The linter is built outside go.mod, so that its dependencies are not the product's.
GOLANGCI_VERSION := v2.15.0
GOLANGCI ?= bin/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

.PHONY: build demo test e2e lint lint-js lint-python

build:
	$(GO) build -o dayahead ./cmd/dayahead

demo: build
	./dayahead demo $(if $(LISTEN),--listen $(LISTEN)) $(if $(MODE),--mode $(MODE))

test:
	$(GO) test ./...

e2e:
	test/install-e2e
	GO=$(GO) test/run-e2e

lint: $(GOLANGCI) lint-js lint-python
	$(GO) vet -tags e2e ./...
	$(GOLANGCI) run ./...
	test/import-rule $(GOLANGCI)

lint-js: bin/node/eslint.config.js
	bin/node/node_modules/.bin/eslint --config $< --max-warnings 0 web/assets
	bin/node/node_modules/.bin/tsc --checkJs --project web

lint-python: bin/python/requirements.txt
	bin/python/bin/ruff check --config test/lint/ruff.toml --no-cache bench
	bin/python/bin/mypy --strict --cache-dir bin/python/cache bench/referee.py

# Each copy is made last, so that it marks an install that went through.
bin/node/eslint.config.js: $(addprefix test/lint/,eslint.config.js package.json package-lock.json)
	mkdir -p $(@D)
	cp $(filter %.json,$^) $(@D)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund
	cp $< $@

bin/python/requirements.txt: test/lint/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@

$(GOLANGCI):
	GOBIN=$(abspath $(@D)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
