# Our rules live in the anchor "ocpgw". The owner's pf.conf gets a hook, and is loaded only when that changes.
tasks:
  - name: Write the pf anchor
    notify: Load the pf anchor
    file:
      path: /etc/ocpgw/pf.conf
      template: pf.conf.hbs
      mode: '0600'
      validate: pfctl -a ocpgw -nf "$1"

  - name: Take over the hand-made pf rules
    loop: adopted
    when: item.pf
    notify: Load pf.conf
    comment:
      path: '{{item.path}}'
      lines: '{{item.lines}}'

  # It must stand above the first rule that could end evaluation.
  - name: Hook the anchor into pf.conf
    notify: Load pf.conf
    keepIf: relies.relaydAnchor
    block:
      path: /etc/pf.conf
      template: hook.hbs
      before: '{{pf.hookBefore}}'
      mode: '0600'
      keep: '{{#unless pf.hasRelaydAnchor}}anchor "relayd/*"{{/unless}}'
      validate: pfctl -nf "$1"

handlers:
  - name: Load the pf anchor
    pf:
      file: /etc/ocpgw/pf.conf
      anchor: ocpgw

  - name: Load pf.conf
    pf:
      file: /etc/pf.conf
