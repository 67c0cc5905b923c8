# Every key. The tests fill in each placeholder with a port or fingerprint of a mock BMC.
audit_log: log/writes.jsonl
defaults:
  username: rackhands-ro
  password_file: secrets/read.pass
  insecure: true
  tags: [lab]
  control:
    username: rackhands-ctl
    password_file: secrets/control.pass
targets:
  - name: db-01
    redfish: https://127.0.0.1:${db}
    ipmi: 127.0.0.1:${db_ipmi}
    tls_fingerprint: sha256:${fingerprint}
    tags: [prod, db]
    allow: [power, boot, bmc-reset, firmware, virtual-media]
    wait_timeout: 300ms
  - name: web-[01-02]
    redfish: 127.0.0.1:[${web_1},${web_2}]
    password_env: READ_PASSWORD
    control:
      password_env: CONTROL_PASSWORD
    session_auth: true
    allow: all
  - name: blade
    redfish: https://127.0.0.1:${blade}
    password: mock-read-7Hq2
    system: Node2
    manager: Bmc2
  - name: unwell
    redfish: https://127.0.0.1:${unwell}
    vendor: generic
    ignore: [system, chassis, fans, temperatures, voltages, power, leaks, storage, processors, memory, faults]
  - name: slow
    redfish: https://127.0.0.1:${slow}
    timeout: 200ms
  - name: signed
    redfish: https://127.0.0.1:${signed}
    ca_file: ca.pem
  - name: ancient
    redfish: https://127.0.0.1:${ancient}
    tls_legacy: true
  - name: ipmi-only
    ipmi: 127.0.0.1:${ipmi_only}
    ipmi_writes: true
    boot_mode: legacy
    allow: [boot]
