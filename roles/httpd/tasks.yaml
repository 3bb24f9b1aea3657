# An httpd of our own, for the images and the ignition files. The owner's is never touched, and
# neither its sites nor its scripts can reach our files, which lie outside its chroot.
tasks:
  - name: Write the configuration of our httpd
    when: netboot.enabled
    notify: Restart our httpd
    file:
      path: /etc/ocpgw/httpd.conf
      template: httpd.conf.hbs
      validate: httpd -n -f "$1"

  - name: Write the rc.d script of our httpd
    when: netboot.enabled
    notify: Restart our httpd
    file:
      path: /etc/rc.d/ocpgw_httpd
      template: rc.d.hbs
      mode: '0555'

  - name: Run our httpd
    when: netboot.enabled
    service:
      name: ocpgw_httpd

  - name: Verify HTTP
    when: netboot.enabled
    check:
      within: 5
      run: '{{httpd.probe}}'

handlers:
  - name: Restart our httpd
    service:
      name: ocpgw_httpd
      action: restart
