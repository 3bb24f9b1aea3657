# The load balancer. relayd is restarted and never reloaded, since a reload can crash it.
tasks:
  # relayd runs it as _relayd. If that user cannot, every router is down.
  - name: Install the router check
    when: relayd.script
    file:
      path: /usr/local/bin/ocp_router_check
      template: ocp_router_check.sh
      group: _relayd
      mode: '0550'

  - name: Install {{item.path}}
    loop: relayd.secretFiles
    notify: Restart relayd
    file:
      path: '{{item.path}}'
      content: '<secret:{{item.secret}}>'
      mode: '{{item.mode}}'

  - name: Set relayd's limits on open files and memory
    when: relayd.openFiles
    notify: Restart relayd
    file:
      path: /etc/login.conf.d/relayd
      template: login.conf.hbs

  - name: Write the pools
    when: relayd.enabled
    notify: Restart relayd
    warn: >-
      {{#if relayd.miscounted}}round-robin stands in for least-states in {{relayd.miscounted}}: pf would count
      each attempt that pf.conf blocks as a connection, for good. With allowFrom a service keeps least-states.{{/if}}
    file:
      path: /etc/ocpgw/relayd.conf
      template: relayd.conf.hbs
      mode: '0600'

  - name: Take over the hand-made redirects
    loop: adopted
    when: item.relayd
    notify: Restart relayd
    comment:
      path: '{{item.path}}'
      lines: '{{item.lines}}'

  # At the top, so that our hosts' ids start at 1.
  - name: Include the pools in relayd.conf
    when: relayd.enabled
    notify: Restart relayd
    block:
      path: /etc/relayd.conf
      content: include "/etc/ocpgw/relayd.conf"
      position: top
      mode: '0600'
      validate: '{{#if relayd.hasRelays}}{{> validate-tls.sh}}{{else}}relayd -n -f "$1"{{/if}}'

  - name: Make a rebooted master wait for relayd
    when: relayd.waitAtBoot
    file:
      path: /etc/ocpgw/boot.sh
      template: boot.sh.hbs
      mode: '0755'

  - name: Install the script that notes which pools have served
    when: relayd.enabled
    file:
      path: /etc/ocpgw/served.sh
      template: served.sh
      mode: '0755'

  - name: Note every night which pools have served
    when: relayd.enabled
    block:
      path: /etc/daily.local
      content: sh /etc/ocpgw/served.sh

  - name: Run relayd
    when: relayd.enabled
    keepIf: relies.relayd
    service:
      name: relayd
      after: '{{> after-start.hbs}}'

  - name: Find relayd's redirects in pf
    when: relayd.enabled
    notify: Restart relayd
    command:
      unless: '{{> redirects-loaded.sh}}'
      run: logger -t ocpgw "pf has lost relayd's redirects"
      undo: ':'

  - name: Leave no hold loaded
    command:
      unless: test -z "$(pfctl -a ocpgw/hold -sr 2>/dev/null)"
      run: '{{> release.sh}}'
      undo: ':'

handlers:
  # A restart leaves pf without redirects for seconds. The hold stands in for them.
  - name: Restart relayd
    warn: '{{#if relayd.interrupted}}restarting relayd interrupts {{relayd.interrupted}}{{/if}}'
    service:
      name: relayd
      action: restart
      before: |
        [ ! -f /etc/ocpgw/served.sh ] || sh /etc/ocpgw/served.sh
        {{> hold.sh}}
        hold <<'END_OF_RULES'
        {{> hold.hbs}}

        END_OF_RULES
      after: '{{> after-start.hbs}}'

  # If the pools' file changes only in who is drained, this runs in place of the restart.
  - name: Drain in place
    drain:
      path: /etc/ocpgw/relayd.conf
      unless: |
        {{> drain.sh}}
        test -z "$(moves)"
      run: '{{> drain.hbs}}'
