# Our rules live in two anchors, with the owner's rules between them: "ocpgw" blocks and redirects, and "ocpgw-last"
# passes. pf.conf gets a hook for each, and is loaded only when one of those changes.
tasks:
  - name: Write the pf anchor
    notify: Load the pf anchor
    file:
      path: /etc/ocpgw/pf.conf
      template: pf.conf.hbs
      mode: '0600'
      validate: pfctl -a ocpgw -nf "$1"

  - name: Write the last pf anchor
    notify: Load the last pf anchor
    file:
      path: /etc/ocpgw/pf-last.conf
      template: pf-last.conf.hbs
      mode: '0600'
      validate: pfctl -a ocpgw-last -nf "$1"

  - name: Take over the hand-made pf rules
    loop: adopted
    when: item.pf
    notify: Load pf.conf
    comment:
      path: '{{item.path}}'
      lines: '{{item.lines}}'

  # A rule above it would see a VIP where the others see a node, and a quick one would keep packets from it.
  - name: Hook the anchor into pf.conf
    notify: Load pf.conf
    keepIf: relies.relaydAnchor
    block:
      path: /etc/pf.conf
      template: hook.hbs
      before: '{{pf.hookBefore}}'
      position: top
      pinned: true
      mode: '0600'
      keep: '{{#unless pf.hasRelaydAnchor}}anchor "relayd/*"{{/unless}}'
      validate: pfctl -nf "$1"

  # It is never moved: that would put our passes over a block that the owner has since written below it.
  - name: Hook the last anchor into pf.conf
    notify: Load pf.conf
    block:
      path: /etc/pf.conf
      marker: last
      template: hook-last.hbs
      mode: '0600'

handlers:
  # This goes first, as it brings in the hooks and both anchors in one step.
  - name: Load pf.conf
    pf:
      file: /etc/pf.conf

  - name: Load the last pf anchor
    pf:
      file: /etc/ocpgw/pf-last.conf
      anchor: ocpgw-last

  - name: Load the pf anchor
    pf:
      file: /etc/ocpgw/pf.conf
      anchor: ocpgw
