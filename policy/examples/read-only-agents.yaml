# Agents read everything and change nothing.
#
# Reading needs no grant: it is open to every member of the group rackhands. So the safest policy for
# agents is one that does not name them.
version: 1
membership: current   # someone who is removed from a group loses its rights at once, in open logins too
grants:
  - name: sre-power
    who: [group:sre]       # keep the agents' users out of this group
    may: [power, boot]     # boot does not include boot.persistent
    targets: [all]         # each target's own `allow:` must list the class too

  # Root is never looked up, so this still works on the day that the user directory is down.
  - name: root-power
    who: [user:root]
    may: [power]
    targets: [all]
