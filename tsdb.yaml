## The settings of `agentteam token`. Every key is optional, and this file changes no default.
## Copy it to the state folder that `agentteam token doctor` shows, or name it in AGENTTEAM_CONFIG.
## To use an example, remove its leading "# ". A running daemon picks up each change but `port`.

## ---- The TSDB (docs/tsdb.md) ----

## `embedded`, the default, is one SQLite file. Choose at most one of the servers below.
## The history follows when you change back end.

## VictoriaMetrics. `runUrl` is an optional second instance, which keeps the detail for 7 days.
# backend: victoriametrics
# url: http://127.0.0.1:8428
# runUrl: http://127.0.0.1:8429

## A VictoriaMetrics cluster: vminsert, vmselect, and the tenant as account or account:project.
# backend: victoriametrics
# url: http://vminsert.example.com:8480
# readUrl: http://vmselect.example.com:8481
# tenant: 0

## InfluxDB. The database and its two retention policies are made if they are missing.
# backend: influxdb
# url: http://127.0.0.1:8086
# database: agentteam

## Where the server's secret is: one of passwordEnv and passwordFile with a username, or one of
## tokenEnv and tokenFile. A relative path starts at this file's folder.
# auth:
#   username: collector
#   passwordFile: tsdb.password

## The same for `runUrl`, where it differs from `auth`.
# runAuth:
#   tokenEnv: RUNS_TOKEN

## For https: a private certificate authority, and a client certificate.
# tls:
#   caFile: ca.pem
#   certFile: client.pem
#   keyFile: client.key

## How long the server may be silent, and how many points may wait for it in an outage.
# timeoutSeconds: 12
# outboxPoints: 1000000

## This machine's label in the TSDB. No two may share one. The default is an opaque hash.
# host: build-1

## Who this machine belongs to, for `usage --by user,team` on a shared server.
# user: alice
# team: payments

## Totals are kept forever unless this is set, to 8 or more. Detail is kept for 7 days.
# retention:
#   totalsDays: 400

## ---- The daemon ----

## A fixed port on 127.0.0.1, as a scrape of /metrics needs. The default, 0, takes a free one.
# port: 9478

## Runtimes' homes to read beside the default ones. A relative path starts at this file's folder.
# sources:
#   claude: [~/other-profile/.claude]
#   codex: [~/other-profile/.codex]
#   opencode: [~/other-profile/.local/share/opencode]
#   kimi: [~/other-profile/.kimi-code]

## Agents and models past these limits count under "(overflow)". A report that would read more
## points than `queryPoints` is a lower bound, and says so.
# limits:
#   agents: 2000
#   models: 500
#   queryPoints: 2000000

## ---- Reports ----

## Rename or merge projects. A key is a project's name, or a folder.
# projects:
#   shop-frontend: shop
#   ~/clients/acme/api: acme-api

## The first day of a week. The default is monday.
# weekStart: sunday

## A regular expression that finds a ticket in a branch's name: its first group, or the whole match.
# tickets: '[A-Z]+-[0-9]+'

## ---- Prices ----

## An alias prices a model as another. An override is in US dollars per million tokens; a cache
## rate that is left out equals `input`, and `cacheWrite1h` equals `cacheWrite`.
# prices:
#   aliases:
#     gateway-sonnet: claude-sonnet-4-5
#   overrides:
#     in-house-model: {input: 1, output: 4, cacheRead: 0.1, cacheWrite: 1.25, cacheWrite1h: 2}

## ---- Scheduled reports (docs/schedules.md) ----

## Only `name` is required. Without `cron`, it runs only when asked.
# schedules:
#   - name: weekly
#     cron: "0 9 * * MON"
#     timezone: Europe/Berlin
#     window: 7d
#     agent: reviewer
#     host: all
#     by: [day, origin]
#     formats: [json, markdown, csv, html]
#     folder: ~/token-reports
#     keep: 12
#     portable: true

## ---- Budgets (docs/budgets.md) ----

## `name`, `usd` and `period` (day, week or month) are required. With no filter, a budget covers
## this machine. `notify` runs at 80% and at 100%, with no shell, and gets JSON on stdin.
# budgets:
#   - name: monthly
#     usd: 400
#     period: month
#   - name: shop
#     usd: 20
#     period: day
#     timezone: Europe/Berlin
#     agent: shop
#     runtime: claude
#     user: alice
#     team: payments
#     host: all
#     notify: [notify-send, Tokens]
