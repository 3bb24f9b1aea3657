# A pair holds each VIP on a carp interface of its own. They are made here, after pf has the rules for both
# protocols, and stay down until the daemons are ready: the master's come up first, then the backup's.
# A gateway that is changed without its peer also gets the two tasks of src/features/carp/lead.ts, whatever the playbook.
tasks:
  - name: Record pfsync for boot
    when: carp.syncInterface
    keepIf: relies.carp
    file:
      path: /etc/hostname.pfsync0
      template: hostname.pfsync.hbs
      mode: '0640'

  - name: Share pf's states with the peer
    when: carp.syncInterface
    keepIf: relies.carp
    pfsync:
      device: '{{carp.syncInterface}}'

  - name: Record {{item.name}} for boot
    loop: carp.interfaces
    file:
      path: /etc/hostname.{{item.name}}
      template: hostname.carp.hbs
      mode: '0640'

  - name: Hold {{item.address}} on {{item.name}}
    loop: carp.interfaces
    carp:
      name: '{{item.name}}'
      device: '{{item.device}}'
      vhid: '{{item.vhid}}'
      advbase: '{{item.advbase}}'
      advskew: '{{item.advskew}}'
      pass: <secret:carp-password>
      address: '{{item.address}}'
