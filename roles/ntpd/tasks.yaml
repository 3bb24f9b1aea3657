# The time, for the clusters' networks. Where ntpd gets it from is the owner's choice.
tasks:
  - name: Listen for the nodes in ntpd.conf
    when: ntpd.listen
    notify: Restart ntpd
    block:
      path: /etc/ntpd.conf
      content: |
        {{#each ntpd.listen}}
        listen on {{this}}
        {{/each}}
      validate: ntpd -n -f "$1"

  - name: Run ntpd
    when: ntpd.enabled
    keepIf: relies.ntpd
    service:
      name: ntpd

  # ntpd skips an address that it cannot bind. It is not synchronised for some minutes, so any answer will do.
  - name: Verify the time service
    when: ntpd.enabled
    check:
      within: 5
      run: |
        {{> ask.sh}}
        for address in{{#each ntpd.addresses}} {{this}}{{/each}}; do
          ask_time "$address" >/dev/null || { echo "ntpd does not answer on $address"; exit 1; }
        done

handlers:
  - name: Restart ntpd
    service:
      name: ntpd
      action: restart
