# The BMCs of this bastion; see rackhands-targets(5).
# After a change: rackhands config check && systemctl restart rackhands

#defaults:
#  username: rackhands-ro                       # an account that can only read
#  password_file: /etc/rackhands/read/default   # owner rackhands-read, mode 600

targets:
#  - name: db-01
#    redfish: https://10.20.0.11
#    tags: [prod, db]
#    allow: [power]                             # with no `allow:`, nobody writes to it
#    control:
#      username: rackhands-ctl
#      password_file: /etc/rackhands/control/db-01   # owner rackhands-act, mode 600
