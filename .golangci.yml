version: "2"

run:
  build-tags: [e2e, gates]
  relative-path-mode: cfg

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [dayahead]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - sqlclosecheck
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # Many figures here are exact, and a test may go on after a failed assertion.
      disable: [float-compare, require-error]
    # The import rule: which of our folders each folder may import. cmd may import all.
    depguard:
      rules:
        model:
          files: ["${config-path}/model/**", "!$test"]
          allow: [dayahead/model]
          list-mode: lax
          deny: &ours
            - pkg: dayahead/
              desc: it is against the layout; move the code, or pass in what it needs
        migrations:
          files: ["${config-path}/migrations/**", "!$test"]
          allow: [dayahead/migrations]
          list-mode: lax
          deny: *ours
        internal:
          files: ["${config-path}/internal/**", "!$test"]
          allow: [dayahead/internal, dayahead/model]
          list-mode: lax
          deny: *ours
        solver:
          files: ["${config-path}/solver/**", "!$test"]
          allow: [dayahead/solver, dayahead/internal, dayahead/model]
          list-mode: lax
          deny: *ours
        adapters:
          files: ["${config-path}/adapters/**", "!$test"]
          allow: [dayahead/adapters, dayahead/internal, dayahead/model]
          list-mode: lax
          deny: *ours
        planner:
          files: ["${config-path}/planner/**", "!$test"]
          allow: [dayahead/planner, dayahead/internal, dayahead/model, dayahead/solver, dayahead/migrations]
          list-mode: lax
          deny: *ours
        shadow:
          files: ["${config-path}/shadow/**", "!$test"]
          allow: [dayahead/shadow, dayahead/internal, dayahead/model, dayahead/solver, dayahead/adapters, dayahead/planner]
          list-mode: lax
          deny: *ours
        web:
          files: ["${config-path}/web/**", "!$test"]
          allow: [dayahead/web, dayahead/internal, dayahead/model, dayahead/solver, dayahead/planner, dayahead/shadow, dayahead/migrations]
          list-mode: lax
          deny: *ours
