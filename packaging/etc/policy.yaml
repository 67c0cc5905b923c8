# Who may write what to which machine; see rackhands-policy(5). Nobody may write without a grant.
# More examples are in /usr/share/doc/rackhands/examples/.
# To change it, edit a copy beside a copy of targets.yaml, and run: rackhands apply FOLDER
version: 1
membership: current   # someone who is removed from a group loses its rights at once, in open logins too
grants:
  # Root is never looked up, so this still works on the day that the user directory is down.
  - name: root-power
    who: [user:root]
    may: [power]
    targets: [all]

#  - name: agents-restart-lab
#    who: [group:rackhands-agents]
#    may: [power.on, power.restart]
#    targets: [tag:lab]
#    approvers: [group:sre]
#    limit: {count: 3, per: 1h}
