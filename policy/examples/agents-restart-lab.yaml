# Agents may restart a lab machine, once a person has approved that very plan.
version: 1
membership: current   # someone who is removed from a group loses its rights at once, in open logins too
grants:
  - name: agents-restart-lab
    who: [group:rackhands-agents]
    may: [power.on, power.restart, boot.pxe]   # power.restart is the graceful one
    targets: [tag:lab]
    approvers: [group:sre]                     # one of them runs `rackhands approve ID`
    limit: {count: 3, per: 1h}                 # for all agents together, across restarts

  - name: sre-lab
    who: [group:sre]
    may: [power, boot, boot.persistent]
    targets: [tag:lab]

  # Root is never looked up, so this still works on the day that the user directory is down.
  - name: root-power
    who: [user:root]
    may: [power]
    targets: [all]
