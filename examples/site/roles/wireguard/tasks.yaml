tasks:
  # The kernel has WireGuard itself. This package brings wg(8), for the job below.
  - name: Install the WireGuard tools
    package: { name: wireguard-tools }

  - name: Configure wg0
    file:
      path: /etc/hostname.wg0
      template: hostname.wg0.hbs
      mode: '0600'
    notify: Set up wg0 anew

  # netstart exits 0 after a failure, so the guard is asked once more.
  - name: Bring up wg0
    command:
      run: sh /etc/netstart wg0 && ifconfig wg0 | grep -q wgpubkey
      unless: ifconfig wg0 | grep -q wgpubkey
      undo: ifconfig wg0 destroy

  - name: Name the peer {{item.name}}
    loop: wg_peers
    line:
      path: /etc/hosts
      line: '{{item.address}} {{item.name}}.vpn'

  - name: Log the handshakes
    cron:
      name: wg-handshakes
      schedule: '~ * * * *'
      command: /usr/local/bin/wg show wg0 latest-handshakes | logger -t wireguard

handlers:
  # netstart only adds to an interface, so a peer that has left the file would stay.
  - name: Set up wg0 anew
    command:
      run: |
        if ifconfig wg0 >/dev/null 2>&1; then ifconfig wg0 destroy; fi
        [ -f /etc/hostname.wg0 ] || exit 0
        sh /etc/netstart wg0
        ifconfig wg0 | grep -q wgpubkey
