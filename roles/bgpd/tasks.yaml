# The nodes as BGP neighbours, for MetalLB. They may announce the configured prefixes, and are told nothing.
tasks:
  - name: Write the BGP neighbours
    when: bgpd.enabled
    notify: Reload bgpd
    file:
      path: /etc/ocpgw/bgpd.conf
      template: bgpd.conf.hbs
      mode: '0600'

  # At the top: the usual filters deny private AS numbers and addresses with "quick".
  - name: Include the neighbours in bgpd.conf
    when: bgpd.enabled
    notify: Reload bgpd
    keepIf: relies.bgpd
    block:
      path: /etc/bgpd.conf
      content: include "/etc/ocpgw/bgpd.conf"
      position: top
      mode: '0600'
      keep: AS {{bgpd.localAs}}
      validate: bgpd -n -f "$1"

  - name: Run bgpd
    when: bgpd.enabled
    keepIf: relies.bgpd
    service:
      name: bgpd

handlers:
  - name: Reload bgpd
    service:
      name: bgpd
      action: reload
