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
        # The planner's stages, from the bottom up: which other packages of the planner each may import.
        planner-booking:
          files: ["${config-path}/planner/internal/booking/**", "!$test"]
          list-mode: lax
          deny: &stages
            - pkg: dayahead/planner
              desc: it ties two stages of the planner together; pass in what is needed
        planner-budget:
          files: ["${config-path}/planner/internal/budget/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-harm:
          files: ["${config-path}/planner/internal/harm/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-naming:
          files: ["${config-path}/planner/internal/naming/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-panics:
          files: ["${config-path}/planner/internal/panics/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-search:
          files: ["${config-path}/planner/internal/search/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-steer:
          files: ["${config-path}/planner/internal/steer/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-store:
          files: ["${config-path}/planner/internal/store/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-tag:
          files: ["${config-path}/planner/internal/tag/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-times:
          files: ["${config-path}/planner/internal/times/**", "!$test"]
          list-mode: lax
          deny: *stages
        planner-copier:
          files: ["${config-path}/planner/internal/copier/**", "!$test"]
          allow: [dayahead/planner/internal/store$]
          list-mode: lax
          deny: *stages
        planner-gain:
          files: ["${config-path}/planner/internal/gain/**", "!$test"]
          allow: [dayahead/planner/internal/steer$]
          list-mode: lax
          deny: *stages
        planner-journal:
          files: ["${config-path}/planner/internal/journal/**", "!$test"]
          allow: [dayahead/planner/internal/store$]
          list-mode: lax
          deny: *stages
        planner-observed:
          files: ["${config-path}/planner/internal/observed/**", "!$test"]
          allow: [dayahead/planner/internal/times$]
          list-mode: lax
          deny: *stages
        planner-cycle:
          files: ["${config-path}/planner/internal/cycle/**", "!$test"]
          allow:
            - dayahead/planner/internal/naming$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/store$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-settings:
          files: ["${config-path}/planner/internal/settings/**", "!$test"]
          allow:
            - dayahead/planner/internal/budget$
            - dayahead/planner/internal/copier$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/tag$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-adapter:
          files: ["${config-path}/planner/internal/adapter/**", "!$test"]
          allow: [dayahead/planner/internal/naming$, dayahead/planner/internal/observed$, dayahead/planner/internal/settings$]
          list-mode: lax
          deny: *stages
        planner-fleet:
          files: ["${config-path}/planner/internal/fleet/**", "!$test"]
          allow:
            - dayahead/planner/internal/naming$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-datasets:
          files: ["${config-path}/planner/internal/datasets/**", "!$test"]
          allow:
            - dayahead/planner/internal/adapter$
            - dayahead/planner/internal/copier$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/store$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-execute:
          files: ["${config-path}/planner/internal/execute/**", "!$test"]
          allow:
            - dayahead/planner/internal/adapter$
            - dayahead/planner/internal/harm$
            - dayahead/planner/internal/journal$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/steer$
            - dayahead/planner/internal/store$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-reach:
          files: ["${config-path}/planner/internal/reach/**", "!$test"]
          allow: [dayahead/planner/internal/fleet$, dayahead/planner/internal/naming$, dayahead/planner/internal/tag$]
          list-mode: lax
          deny: *stages
        planner-read:
          files: ["${config-path}/planner/internal/read/**", "!$test"]
          allow:
            - dayahead/planner/internal/adapter$
            - dayahead/planner/internal/cycle$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/panics$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-teams:
          files: ["${config-path}/planner/internal/teams/**", "!$test"]
          allow:
            - dayahead/planner/internal/budget$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-tracking:
          files: ["${config-path}/planner/internal/tracking/**", "!$test"]
          allow:
            - dayahead/planner/internal/budget$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/journal$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/store$
            - dayahead/planner/internal/teams$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-advice:
          files: ["${config-path}/planner/internal/advice/**", "!$test"]
          allow:
            - dayahead/planner/internal/adapter$
            - dayahead/planner/internal/cycle$
            - dayahead/planner/internal/execute$
            - dayahead/planner/internal/gain$
            - dayahead/planner/internal/journal$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/steer$
            - dayahead/planner/internal/store$
            - dayahead/planner/internal/tracking$
          list-mode: lax
          deny: *stages
        planner-draft:
          files: ["${config-path}/planner/internal/draft/**", "!$test"]
          allow:
            - dayahead/planner/internal/adapter$
            - dayahead/planner/internal/datasets$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/panics$
            - dayahead/planner/internal/reach$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/store$
            - dayahead/planner/internal/tag$
            - dayahead/planner/internal/times$
            - dayahead/planner/internal/tracking$
          list-mode: lax
          deny: *stages
        planner-policy:
          files: ["${config-path}/planner/internal/policy/**", "!$test"]
          allow:
            - dayahead/planner/internal/booking$
            - dayahead/planner/internal/budget$
            - dayahead/planner/internal/draft$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/naming$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/panics$
            - dayahead/planner/internal/reach$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/steer$
            - dayahead/planner/internal/teams$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-snapshot:
          files: ["${config-path}/planner/internal/snapshot/**", "!$test"]
          allow:
            - dayahead/planner/internal/draft$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/policy$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/teams$
            - dayahead/planner/internal/tracking$
          list-mode: lax
          deny: *stages
        planner-explain:
          files: ["${config-path}/planner/internal/explain/**", "!$test"]
          allow:
            - dayahead/planner/internal/cycle$
            - dayahead/planner/internal/draft$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/journal$
            - dayahead/planner/internal/naming$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/panics$
            - dayahead/planner/internal/search$
            - dayahead/planner/internal/snapshot$
            - dayahead/planner/internal/starts$
            - dayahead/planner/internal/store$
            - dayahead/planner/internal/teams$
            - dayahead/planner/internal/times$
          list-mode: lax
          deny: *stages
        planner-starts:
          files: ["${config-path}/planner/internal/starts/**", "!$test"]
          allow:
            - dayahead/planner/internal/adapter$
            - dayahead/planner/internal/draft$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/snapshot$
            - dayahead/planner/internal/tracking$
          list-mode: lax
          deny: *stages
        planner-follow:
          files: ["${config-path}/planner/internal/follow/**", "!$test"]
          allow:
            - dayahead/planner/internal/adapter$
            - dayahead/planner/internal/fleet$
            - dayahead/planner/internal/observed$
            - dayahead/planner/internal/settings$
            - dayahead/planner/internal/snapshot$
            - dayahead/planner/internal/steer$
            - dayahead/planner/internal/tracking$
          list-mode: lax
          deny: *stages
