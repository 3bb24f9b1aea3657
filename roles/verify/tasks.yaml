# Several of OpenBSD's tools exit 0 after failing, so look at the result. A backend that is down is no fault:
# before the installation all of them are. Each check is tagged with the role whose work it verifies.
tasks:
  - name: Verify the VIPs
    when: aliases
    tags: interfaces
    check:
      run: |
        {{> addresses.sh}}
        verify_addresses{{#each vips}} {{address}}{{/each}}

  - name: Verify the VIPs
    when: carp.interfaces
    tags: carp
    check:
      run: |
        {{> addresses.sh}}
        verify_addresses{{#each vips}} {{address}}{{/each}}

  - name: Verify forwarding
    when: forwarding
    tags: interfaces
    check:
      run: |
        {{> addresses.sh}}
        verify_sysctls{{#each forwarding}} {{this}}{{/each}}

  - name: Verify the pf anchor
    tags: pf
    check:
      run: '{{> anchor.sh}}'

  # A member that has just come up gets its rule one round of checks later.
  - name: Verify the pools
    when: relayd.enabled
    tags: relayd
    check:
      within: 15
      run: |
        {{> pools.sh}}
        verify_pools <<'END'
        {{#each relayd.services}}
        pool {{name}}{{#unless follows}} {{check.type}} {{check.port}}{{#if check.path}} {{check.path}} {{#if check.digest}}GET 200{{else}}HEAD {{check.status}}{{/if}}{{/if}}{{/unless}}
        {{/each}}
        END
        [ ! -f /etc/ocpgw/served.sh ] || sh /etc/ocpgw/served.sh

  - name: Verify the names
    when: unbound.enabled
    tags: unbound
    check:
      within: 5
      run: |
        {{> records.sh}}
        verify_records{{#each unbound.ownAddresses}} {{this}}{{/each}} <<'END'
        {{#each unbound.records}}
        {{name}}. {{type}} {{address}}
        {{/each}}
        {{#each unbound.others}}
        {{name}}. {{type}} {{witness}}
        {{/each}}
        {{#each unbound.checkedPointers}}
        {{address}} PTR {{name}}.
        {{/each}}
        END

  - name: Verify bgpd
    when: bgpd.enabled
    tags: bgpd
    check:
      within: 5
      run: bgpctl show summary >/dev/null
