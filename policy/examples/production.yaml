# A production fleet: agents help, people decide, and no mistake takes a whole cluster down.
# It expects the tags prod, db, web, primary and lab in targets.yaml.
version: 1
membership: current

grants:
  - name: agents-lab
    who: [group:rackhands-agents]
    may: [power, identify]
    targets: [tag:lab]
    limit: {count: 20, per: 1h}

  - name: agents-restart-prod
    who: [group:rackhands-agents]
    may: [power.on, power.restart]
    targets: [tag:prod]
    approvers: [group:sre]
    approval_wait: 1h
    approval_lasts: 15m      # longer than any `settle`, so that an approved restart can wait for its turn
    require_reason: true

  - name: sre
    who: [group:sre]
    may: [power, boot, bmc-reset, firmware, virtual-media, identify]
    targets: [all]
    images: [https://images.example.net/approved/]

  - name: prod-needs-a-reason
    who: [group:sre]
    may: [power, firmware]
    targets: [tag:prod]
    require_reason: true

  - name: vendor-visit
    who: [group:field-service]
    may: [identify]
    targets: [all]
    until: 2099-01-15T18:00:00Z   # set it to the end of the visit

  # Root is never looked up, so this still works on the day that the user directory is down.
  - name: root-power
    who: [user:root]
    may: [power]
    targets: [all]

# A deny wins over every grant, also one that is added later.
deny:
  - name: agents-never-the-primary
    who: [group:rackhands-agents]
    actions: [power, boot, firmware]
    targets: [tag:primary]

budgets:
  - name: db-quorum
    targets: [tag:db]
    max_down: 1
    settle: 10m              # as long as a database needs to boot and catch up
    override: [group:sre]

  - name: web-capacity
    targets: [tag:web]
    max_down: 10%
    settle: 3m
    override: [group:sre]

# `rackhands policy check` and `rackhands apply` run these.
tests:
  - name: agents can never power off prod
    who: [group:rackhands-agents]
    actions: [power.off, power.force-off, power.force-restart, power.cycle, power.nmi]
    targets: [tag:prod]
    expect: refused

  - name: a person approves an agent's restart
    who: [group:rackhands-agents]
    actions: [power.restart]
    targets: [tag:web]
    expect: approval

  - name: the on-call engineer is never locked out
    who: [group:sre]
    actions: [power]
    targets: [tag:prod]
    expect: allowed
