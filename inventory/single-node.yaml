# yaml-language-server: $schema=schema.json
# A single-node cluster needs no load balancer: the gateway only serves its names.
version: 1
gateways:
  - { name: gw1, host: 192.0.2.1, user: admin, interface: igc1, address: 192.0.2.1 }
clusters:
  - name: sno
    baseDomain: example.com
    network: 192.0.2.0/24
    loadBalancer: false # api, api-int and *.apps point at the node
    nodes:
      - { name: ocp1, address: 192.0.2.71, role: control-plane }
