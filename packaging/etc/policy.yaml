# Who may write what to which machine; see rackhands-policy(5). With no grant, nobody may.
# More examples are in /usr/share/doc/rackhands/examples/.
# After a change: rackhands policy check && systemctl restart rackhands
version: 1
grants:
#  - name: agents-restart-lab
#    who: [group:rackhands-agents]
#    may: [power.on, power.restart]
#    targets: [tag:lab]
#    approvers: [group:sre]
#    limit: {count: 3, per: 1h}
