# The job of ../ansible/gateway.yaml for pyinfra, from the same inventory and the same templates:
#   pyinfra -y --user admin gw1,gw2 deploy.py
# It has no lock, snapshot, revert timer, hold or verification, and does not wait for relayd.
import hashlib
import json
import os
from io import StringIO
from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from pyinfra import config, host
from pyinfra.operations import files, server

config.DOAS = True

here = Path(__file__).resolve().parent
inventory = json.loads(Path("inventory.yaml").read_text())
gateways, cluster, carp = inventory["gateways"], inventory["clusters"][0], inventory.get("carp")
gateway = next(each for each in gateways if each["name"] == host.name)
paired = len(gateways) > 1
vips = [cluster["apiVip"], cluster["ingressVip"]] + ([carp["routerVip"]] if paired else [])
resolvers = [gateway["address"]] + vips[2:]
sysctls = ["net.inet.ip.forwarding"] + (["net.inet.carp.preempt"] if paired else [])

jinja = Environment(loader=FileSystemLoader(here / "../ansible/templates"), trim_blocks=True, keep_trailing_newline=True)
jinja.filters["hash"] = lambda text, kind: hashlib.new(kind, text.encode()).hexdigest()
jinja.globals.update(inventory, gateway=gateway, cluster=cluster, paired=paired, vips=vips, resolvers=resolvers)
jinja.globals["lookup"] = lambda _, name: os.environ[name]


def template(name, dest, mode, **variables):
    return files.put(src=StringIO(jinja.get_template(name).render(variables)), dest=dest, mode=mode)


def handler(command, *notifiers):
    server.shell(commands=[command], _if=[lambda: any(each.changed for each in notifiers)])


files.directory(path="/etc/ocpgw", mode="755")

if not paired:
    interface = gateway["interface"]
    files.block(path=f"/etc/hostname.{interface}", content=[f"inet alias {vip} 255.255.255.255" for vip in vips])
    add = f'ifconfig {interface} | grep -q "inet $vip " || ifconfig {interface} inet $vip netmask 255.255.255.255 alias'
    server.shell(commands=[f"for vip in {' '.join(vips)}; do {add}; done"])

files.block(path="/etc/sysctl.conf", content=[f"{name}=1" for name in sysctls])
server.shell(commands=[f'for name in {" ".join(sysctls)}; do [ "$(sysctl -n $name)" = 1 ] || sysctl $name=1; done'])

anchor = template("pf.conf.j2", "/etc/ocpgw/pf.conf", "600")
hook = files.block(
    path="/etc/pf.conf",
    content=['anchor "ocpgw"', 'anchor "relayd/*"', 'load anchor "ocpgw" from "/etc/ocpgw/pf.conf"'],
)
files.put(
    src=str(here / "../../../roles/relayd/templates/ocp_router_check.sh"),
    dest="/usr/local/bin/ocp_router_check",
    group="_relayd",
    mode="550",
)
pools = template("relayd.conf.j2", "/etc/ocpgw/relayd.conf", "600")
pools_hook = files.block(path="/etc/relayd.conf", content=['include "/etc/ocpgw/relayd.conf"'])
zones = template("unbound.conf.j2", "/var/unbound/etc/ocpgw.conf", "644")
zones_hook = files.block(
    path="/var/unbound/etc/unbound.conf",
    content=["server:", *[f"  interface: {each}" for each in resolvers], 'include: "/var/unbound/etc/ocpgw.conf"'],
)

handler("pfctl -a ocpgw -nf /etc/ocpgw/pf.conf && pfctl -a ocpgw -f /etc/ocpgw/pf.conf", anchor)
handler("pfctl -nf /etc/pf.conf && pfctl -f /etc/pf.conf", hook)
handler("chmod 600 /etc/relayd.conf", pools_hook)
handler("relayd -n && { ! rcctl check relayd || rcctl restart relayd; }", pools, pools_hook)
handler(
    "[ -e /var/unbound/db/root.key ] || unbound-anchor; unbound-checkconf && { ! rcctl check unbound || rcctl reload unbound; }",
    zones,
    zones_hook,
)

if paired:
    files.put(src=StringIO(f"syncdev {carp['syncInterface']}\nup\n"), dest="/etc/hostname.pfsync0", mode="640")
    for vip in vips:
        template("hostname.carp.j2", f"/etc/hostname.carp{vip.split('.')[3]}", "640", item=vip)
    start = "ifconfig ${file#*.} 2>/dev/null | grep -q '<UP' || sh /etc/netstart ${file#*.}"
    server.shell(commands=[f"for file in /etc/hostname.pfsync0 /etc/hostname.carp*; do {start}; done"])

for daemon in ["relayd", "unbound"]:
    enable = f"rcctl get {daemon} status || rcctl enable {daemon}"
    server.shell(commands=[f"{enable}; rcctl check {daemon} >/dev/null || rcctl start {daemon}"])
