# What tftpd and httpd serve from, and the script that arms and disarms nodes. No task here arms one.
tasks:
  - name: Install the script that arms and disarms nodes
    when: netboot.enabled
    file:
      path: /etc/ocpgw/netboot.sh
      template: netboot.sh.hbs
      mode: '0700'

  # A command and not a directory, so that removal takes the images with it and no snapshot holds them.
  - name: Make the folder for boot images
    when: netboot.enabled
    command:
      run: sh /etc/ocpgw/netboot.sh setup
      unless: test -d {{netboot.root}}/nodes
      undo: '[ ! -f /etc/ocpgw/netboot.sh ] || sh /etc/ocpgw/netboot.sh purge {{netboot.root}}'

  - name: Disarm every node when the gateway boots
    when: netboot.enabled
    block:
      path: /etc/rc.local
      marker: netboot
      content: '[ ! -e /etc/ocpgw/netboot.sh ] || sh /etc/ocpgw/netboot.sh boot'
