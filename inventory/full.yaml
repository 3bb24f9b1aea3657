# yaml-language-server: $schema=schema.json
# Most of what an inventory can say. Take the parts you need; docs/inventory.md explains each key.
version: 1
gateways:
  - { name: gw1, host: 192.0.2.2, user: admin, interface: igc1, address: 192.0.2.2 }
  - { name: gw2, host: 192.0.2.3, user: admin, interface: igc1, address: 192.0.2.3 }
carp:
  password: { env: OCPGW_CARP_PASSWORD }
  syncInterface: igc2
  routerVip: 192.0.2.1
  vips:
    - { address: 192.0.2.70, vhid: 170, unit: 10 } # carp10; the other VIPs get free numbers
healthChecks: { interval: 4, timeout: 1500, retry: 2 } # out of the pool within 13.5 s
dns:
  ttl: 60
  records:
    - { name: registry.example.com, address: 192.0.2.20, ptr: true }
clusters:
  - name: ocp
    baseDomain: example.com
    network: 192.0.2.0/24
    network6: 2001:db8::/64
    apiVip: 192.0.2.70
    apiVip6: 2001:db8::70
    ingressVip: 192.0.2.75
    ingressVip6: 2001:db8::75
    api:
      allowFrom: [192.0.2.0/24]
    machineConfig:
      plainHttp: false # 22623 only
    ingress:
      roles: [worker]
      publish: true # 80 and 443 on the WAN address too
      hostnames: [www.example.org, '*.shop.example.org']
    shards:
      - name: internal
        vip: 192.0.2.76
        domain: internal.example.com
        roles: [infra]
        httpPort: 8080
        httpsPort: 8443
        statsPort: 1937
    nodes:
      - { name: ocp1, address: 192.0.2.71, address6: '2001:db8::71', role: control-plane }
      - { name: ocp2, address: 192.0.2.72, address6: '2001:db8::72', role: control-plane }
      - { name: ocp3, address: 192.0.2.73, address6: '2001:db8::73', role: control-plane }
      - { name: worker1, address: 192.0.2.81, address6: '2001:db8::81', role: worker }
      - { name: worker2, address: 192.0.2.82, address6: '2001:db8::82', role: worker, drained: true }
      - { name: infra1, address: 192.0.2.91, address6: '2001:db8::91', role: infra }
    sync:
      kubeconfig: auth/kubeconfig
      nodes: {}
      services: { range: 192.0.2.200-220 }
      dns: { domains: [example.org] }
  - name: edge # on a VLAN of its own, with one VIP for everything
    baseDomain: example.com
    network: 198.51.100.0/24
    interface: vlan20
    gatewayAddresses: { gw1: 198.51.100.2, gw2: 198.51.100.3 }
    apiVip: 198.51.100.70
    ingressVip: 198.51.100.70
    sourceNat: always # the node's default route is elsewhere
    nodes:
      - { name: edge1, address: 198.51.100.71, role: control-plane }
services:
  - name: postgres
    vip: 192.0.2.77
    port: 5432
    cluster: ocp
    roles: [worker]
    targetPort: 30432
    mode: least-states
    allowFrom: [192.0.2.0/25]
    hostname: db.example.com
  - { name: syslog, vip: 192.0.2.77, port: 514, protocol: udp, backends: [192.0.2.21, 192.0.2.22] }
  # - name: wiki
  #   vip: 192.0.2.78
  #   port: 443
  #   backends: [192.0.2.23]
  #   targetPort: 8080
  #   check: { type: http, path: /healthz }
  #   tls: { certificate: tls/wiki.crt, key: tls/wiki.key }
