# A reservation for each node that has a MAC address. dhcpd has no include and no reload.
tasks:
  - name: Take over the hand-made reservations
    loop: adopted
    when: item.dhcpd
    notify: Restart dhcpd
    comment:
      path: '{{item.path}}'
      lines: '{{item.lines}}'

  # Last in the file, as dhcpd takes no global parameter after a declaration.
  - name: Reserve the nodes' addresses in dhcpd.conf
    when: dhcpd.enabled
    notify: Restart dhcpd
    keepIf: relies.dhcpdSubnet
    block:
      path: /etc/dhcpd.conf
      template: dhcpd.conf.hbs
      pinned: true
      keep: '{{> subnets.hbs}}'
      validate: dhcpd -n -c "$1"

  # dhcpd reads packets before pf does, so its interfaces are what limits it.
  - name: Serve DHCP on the nodes' interfaces
    when: dhcpd.enabled
    notify: Restart dhcpd
    dhcpd:
      interfaces: '{{dhcpd.interfaces}}'

  - name: Run dhcpd
    when: dhcpd.enabled
    keepIf: relies.dhcpd
    service:
      name: dhcpd

  - name: Verify dhcpd
    when: dhcpd.enabled
    check:
      within: 5
      run: rcctl check dhcpd >/dev/null || { echo "dhcpd is not running"; exit 1; }

handlers:
  - name: Restart dhcpd
    service:
      name: dhcpd
      action: restart
