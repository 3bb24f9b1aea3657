# Every run starts with this role, whatever its playbook, and it is the last thing to be removed.
tasks:
  - name: Restore at boot a change that a reboot cut short
    block:
      path: /etc/rc.local
      position: top
      content: |
        [ ! -e /var/db/ocpgw/pending ] || sh /var/db/ocpgw/pending/transaction.sh boot
        [ ! -e /etc/ocpgw/boot.sh ] || sh /etc/ocpgw/boot.sh
