version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # Deferred after a commit, a rollback always fails.
        - (*database/sql.Tx).Rollback
        - (github.com/jackc/pgx/v5.Tx).Rollback
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: cmd, then dbguard and filesnap, then recovery and schemas.
    depguard:
      rules:
        foundations:
          files: ["${config-path}/recovery/**", "${config-path}/schemas/**"]
          deny:
            - { pkg: uhoh/dbguard, desc: recovery and schemas know no source }
            - { pkg: uhoh/filesnap, desc: recovery and schemas know no source }
            - { pkg: uhoh/cmd, desc: nothing imports the command }
        dbguard:
          files: ["${config-path}/dbguard/**"]
          deny:
            - { pkg: uhoh/filesnap, desc: sources do not import each other }
            - { pkg: uhoh/cmd, desc: nothing imports the command }
        filesnap:
          files: ["${config-path}/filesnap/**"]
          deny:
            - { pkg: uhoh/dbguard, desc: sources do not import each other }
            - { pkg: uhoh/cmd, desc: nothing imports the command }
        engine-neutral:
          files:
            - "${config-path}/dbguard/*.go"
            - "${config-path}/dbguard/internal/**"
            - "${config-path}/schemas/**"
            - "!$test"
          deny:
            - { pkg: uhoh/dbguard/postgres, desc: this code knows no engine }
            - { pkg: uhoh/dbguard/mysql, desc: this code knows no engine }
            - { pkg: uhoh/dbguard/sqlite, desc: this code knows no engine }
            - { pkg: github.com/jackc, desc: drivers belong to the engines }
            - { pkg: github.com/go-sql-driver, desc: drivers belong to the engines }
            - { pkg: github.com/go-mysql-org, desc: drivers belong to the engines }
            - { pkg: modernc.org/sqlite, desc: drivers belong to the engines }
        product:
          files: ["!$test", "!${config-path}/testenv/**", "!**/*test/*.go"]
          deny:
            - { pkg: uhoh/testenv, desc: only tests start servers }
  exclusions:
    rules:
      # Where closing can lose data, the write path syncs and checks that.
      - linters: [errcheck]
        text: "Error return value of `.*[cC]lose` is not checked"
      - linters: [errcheck]
        source: 'defer os\.Remove(All)?\('

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
