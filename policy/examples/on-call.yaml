# An on-call team acts alone on power. What is slow to undo takes a second person.
version: 1
membership: current   # someone who is removed from a group loses its rights at once, in open logins too
grants:
  - name: on-call-power
    who: [group:on-call]
    may: [power, boot, bmc-reset]
    targets: [all]
    limit: {count: 10, per: 1h}

  # The approvers and limits of every grant that binds apply. So this one narrows the grant above:
  # cutting a database's power needs the approval of a DBA.
  - name: databases-need-a-dba
    who: [group:on-call]
    may: [power.force-off, power.force-restart, power.cycle, power.nmi]
    targets: [tag:db]
    approvers: [group:dba]

  - name: on-call-images
    who: [group:on-call]
    may: [firmware, virtual-media]
    targets: [all]
    images: [https://images.example.net/approved/]   # this scheme, host, port and folder only
    approvers: [group:on-call]                       # never the requester

  # Root is never looked up, so this still works on the day that the user directory is down.
  - name: root-power
    who: [user:root]
    may: [power]
    targets: [all]
