tasks:
  - name: Add an account for the monitoring host
    user:
      name: monitor
      uid: 2000
      comment: Monitoring

  - name: Let it in from the LAN
    authorized_key:
      user: monitor
      key: '{{monitor_key}}'
      options: restrict,from="192.0.2.0/24"
