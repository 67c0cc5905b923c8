# Every key. The tests fill in the placeholder with the uid that runs them.
version: 1
grants:
  - name: operator
    who: ["user:${caller}", user:root]
    may: [power, boot, bmc-reset]
    targets: [db-01, ipmi-only]
  - name: images
    who: ["user:${caller}"]
    may: [firmware, virtual-media]
    targets: [all]
    images: [https://images.example.net/approved/]
  - name: agents
    who: [group:61001]
    may: [power.on, power.restart, boot.pxe, boot.persistent]
    targets: [tag:db]
    approvers: [group:61002, user:root]
    limit: {count: 3, per: 1h}
  - name: every-action
    who: [user:61205]
    may: [power.on, power.off, power.force-off, power.restart, power.force-restart, power.cycle, power.nmi,
          boot.pxe, boot.cd, boot.hdd, boot.usb, boot.bios, boot.none, bmc-reset.reset, firmware.update,
          virtual-media.insert, virtual-media.eject]
    targets: ["web-[01-02]"]
