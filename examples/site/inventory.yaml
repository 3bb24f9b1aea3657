# The pair of inventory/pair.yaml, with two roles of its own. README.md says how to try it.
version: 1
playbook: site.yaml
vars:
  wg_key: { env: WG_KEY } # or { command: pass show router/wg0 }
  wg_peers:
    - name: laptop
      key: zxFsgaEFZhaEK9ZA7+DBZItxLxVstmE569RvuCi2hFs=
      address: 203.0.113.130
  monitor_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIILEFud7dWAqt/UP+uawY7MG7c0adVrsnZDji97RFIL+ monitor@example.com
gateways: # the first is the preferred master
  - { name: gw1, host: 192.0.2.2, user: admin, interface: igc1, address: 192.0.2.2 }
  - { name: gw2, host: 192.0.2.3, user: admin, interface: igc1, address: 192.0.2.3 }
carp:
  password: { env: OCPGW_CARP_PASSWORD } # or { file: carp.secret }
  syncInterface: igc2
  routerVip: 192.0.2.1 # the nodes' default route and resolver
clusters:
  - name: ocp
    baseDomain: example.com
    network: 192.0.2.0/24
    apiVip: 192.0.2.70
    ingressVip: 192.0.2.75
    bootstrap: 192.0.2.79
    nodes:
      - { name: ocp1, address: 192.0.2.71, role: control-plane }
      - { name: ocp2, address: 192.0.2.72, role: control-plane }
      - { name: ocp3, address: 192.0.2.73, role: control-plane }
      - { name: worker1, address: 192.0.2.81, role: worker }
      - { name: worker2, address: 192.0.2.82, role: worker }
