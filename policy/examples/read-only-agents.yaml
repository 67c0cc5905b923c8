# Agents read everything and change nothing.
#
# Reading needs no grant: it is open to every member of the group rackhands. So the safest policy for
# agents is one that does not name them.
version: 1
grants:
  - name: sre-power
    who: [group:sre]       # keep the agents' users out of this group
    may: [power, boot]     # boot does not include boot.persistent
    targets: [all]         # each target's own `allow:` must list the class too
