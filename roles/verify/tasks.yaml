# Several of OpenBSD's tools exit 0 after failing, so look at the result. A backend that is down is no fault:
# before the installation all of them are.
tasks:
  - name: Verify the VIPs
    when: vips
    check:
      run: |
        {{> addresses.sh}}
        verify_addresses{{#each vips}} {{address}}{{/each}}
        verify_sysctls{{#each forwarding}} {{this}}{{/each}}

  - name: Verify the pf anchor
    check:
      run: '{{> anchor.sh}}'

  # A member that has just come up gets its rule one round of checks later.
  - name: Verify the pools
    when: relayd.enabled
    check:
      within: 15
      run: |
        {{> pools.sh}}
        verify_pools <<'END'
        {{#each relayd.services}}
        pool {{name}}{{#unless follows}} {{check.type}} {{check.port}}{{#if check.path}} {{check.path}} {{#if check.digest}}GET 200{{else}}HEAD {{check.status}}{{/if}}{{/if}}{{/unless}}
        {{/each}}
        END

  - name: Verify the names
    when: unbound.enabled
    check:
      within: 5
      run: |
        {{> records.sh}}
        verify_records{{#each unbound.ownAddresses}} {{this}}{{/each}} <<'END'
        {{#each unbound.records}}
        {{name}}. {{type}} {{address}}
        {{/each}}
        {{#each unbound.pointers}}
        {{address}} PTR {{name}}.
        {{/each}}
        END

  - name: Verify bgpd
    when: bgpd.enabled
    check:
      within: 5
      run: bgpctl show summary >/dev/null
