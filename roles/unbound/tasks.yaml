# The clusters' names. Only a new address to listen on needs a restart, and only a new client or view a reload.
tasks:
  # Inside the chroot and readable by _unbound, or a reload kills the daemon.
  - name: Write the zones
    when: unbound.enabled
    notify: Update unbound
    file:
      path: /var/unbound/etc/ocpgw.conf
      template: ocpgw.conf.hbs
      mode: '0644'

  - name: Write the zones of the view {{item.name}}
    loop: unbound.views
    notify: Update unbound
    file:
      path: /var/unbound/etc/ocpgw-view-{{item.name}}.conf
      template: view.conf.hbs
      mode: '0644'

  - name: Take over the hand-made zones
    loop: adopted
    when: item.unbound
    notify: Restart unbound
    comment:
      path: '{{item.path}}'
      lines: '{{item.lines}}'

  # A view cannot be opened a second time, so the include goes into the owner's clause.
  - name: Include the zones in the view {{item.name}}
    loop: unbound.views
    notify: Update unbound
    block:
      path: '{{item.path}}'
      marker: view-{{item.name}}
      before: '{{item.before}}'
      content: 'include: "/var/unbound/etc/ocpgw-view-{{item.name}}.conf"'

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

  - name: Look for a wildcard
    when: unbound.domains
    check:
      run: |
        {{> wildcard.sh}}
        note_wildcards {{lookup unbound.ownAddresses 0}}{{#each unbound.domains}} {{this}}{{/each}}

handlers:
  - name: Restart unbound
    unbound:
      action: restart

  # For other roles, whose changes this one cannot judge.
  - name: Reload unbound
    unbound:
      action: reload

  - name: Update unbound
    unbound:
      action: update
