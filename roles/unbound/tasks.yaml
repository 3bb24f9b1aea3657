# The clusters' names. New records need only a reload; new addresses to listen on need a restart.
tasks:
  # Inside the chroot and readable by _unbound, or a reload kills the daemon.
  - name: Write the zones
    when: unbound.enabled
    notify: Reload unbound
    file:
      path: /var/unbound/etc/ocpgw.conf
      template: ocpgw.conf.hbs
      mode: '0644'

  - name: Take over the hand-made zones
    loop: adopted
    when: item.unbound
    notify: Restart unbound
    comment:
      path: '{{item.path}}'
      lines: '{{item.lines}}'

  - name: Include the zones in unbound.conf
    when: unbound.enabled
    notify: Restart unbound
    block:
      path: /var/unbound/etc/unbound.conf
      template: hook.hbs
      validate: '{{> validate.sh}}'

  - name: Run unbound
    when: unbound.enabled
    keepIf: relies.unbound
    service:
      name: unbound

handlers:
  - name: Restart unbound
    service:
      name: unbound
      action: restart

  - name: Reload unbound
    service:
      name: unbound
      action: reload
