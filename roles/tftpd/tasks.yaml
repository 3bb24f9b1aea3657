# A tftpd of our own, for the boot loaders. The owner's keeps its flags, its folder and port 69.
tasks:
  - name: Write the rc.d script of our tftpd
    when: netboot.enabled
    notify: Restart our tftpd
    file:
      path: /etc/rc.d/ocpgw_tftpd
      template: rc.d.hbs
      mode: '0555'

  - name: Run our tftpd
    when: netboot.enabled
    service:
      name: ocpgw_tftpd

  - name: Verify TFTP
    when: netboot.enabled
    check:
      within: 5
      run: '{{tftpd.probe}}'

handlers:
  - name: Restart our tftpd
    service:
      name: ocpgw_tftpd
      action: restart
