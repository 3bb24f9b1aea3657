wg_port: 51820
wg_address: 203.0.113.129
wg_netmask: 255.255.255.192
wg_peers: []
