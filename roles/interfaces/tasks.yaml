# The VIPs and forwarding, each set live and recorded for boot. netstart is never run: on a live interface it
# drops routes. A pair's VIPs are carp interfaces, not aliases.
tasks:
  - name: Make the folder for our files
    directory:
      path: /etc/ocpgw

  - name: Take over the hand-made aliases
    loop: adopted
    when: item.interfaces
    comment:
      path: '{{item.path}}'
      lines: '{{item.lines}}'

  - name: Add the VIP {{item.address}}
    loop: aliases
    address:
      interface: '{{item.interface}}'
      address: '{{item.address}}'

  - name: Record the VIPs in {{item.path}}
    loop: hostnameFiles
    block:
      path: '{{item.path}}'
      template: hostname.if.hbs
      mode: '0640'

  - name: Turn on {{item}}
    loop: forwarding
    keepIf: relies.forwarding
    sysctl:
      name: '{{item}}'
      value: '1'

  - name: Let the preferred master take its VIPs back
    when: carp.preempt
    keepIf: relies.preempt
    sysctl:
      name: net.inet.carp.preempt
      value: '1'

  - name: Record the sysctls for boot
    when: forwarding
    keepIf: relies.forwarding
    block:
      path: /etc/sysctl.conf
      template: sysctl.conf.hbs
      keep: '{{> forwarding.hbs}}'
