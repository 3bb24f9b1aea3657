# The job of playbooks/gateway.yaml, as one would write it for Ansible, from the same inventory:
#   ansible-playbook -i gw1, -e @inventory.yaml gateway.yaml
# It has no lock, snapshot, revert timer, hold or verification, and does not wait for relayd.
- hosts: all
  gather_facts: false
  vars:
    gateway: "{{ gateways | selectattr('name', 'eq', inventory_hostname) | first }}"
    cluster: '{{ clusters[0] }}'
    paired: '{{ gateways | length > 1 }}'
    vips: '{{ [cluster.apiVip, cluster.ingressVip] + ([carp.routerVip] if paired else []) }}'
    resolvers: '{{ [gateway.address] + vips[2:] }}'
    sysctls: "{{ ['net.inet.ip.forwarding'] + (['net.inet.carp.preempt'] if paired else []) }}"

  tasks:
    - name: Make the folder for our files
      file: { path: /etc/ocpgw, state: directory, mode: '0755' }

    - name: Record the VIPs
      when: not paired
      blockinfile:
        path: /etc/hostname.{{ gateway.interface }}
        block: |
          {% for vip in vips %}
          inet alias {{ vip }} 255.255.255.255
          {% endfor %}

    - name: Add the VIPs
      when: not paired
      shell: |
        for vip in {{ vips | join(' ') }}; do
          ifconfig {{ gateway.interface }} | grep -q "inet $vip " && continue
          ifconfig {{ gateway.interface }} inet $vip netmask 255.255.255.255 alias && echo changed
        done
      register: result
      changed_when: result.stdout != ''

    - name: Record the sysctls
      blockinfile:
        path: /etc/sysctl.conf
        create: true
        block: |
          {% for name in sysctls %}
          {{ name }}=1
          {% endfor %}

    - name: Set the sysctls
      shell: for name in {{ sysctls | join(' ') }}; do [ "$(sysctl -n $name)" = 1 ] || sysctl $name=1; done
      register: result
      changed_when: result.stdout != ''

    - name: Write the pf anchor
      template: { src: pf.conf.j2, dest: /etc/ocpgw/pf.conf, mode: '0600', validate: pfctl -a ocpgw -nf %s }
      notify: Load the pf anchor

    - name: Hook the anchor into pf.conf
      blockinfile:
        path: /etc/pf.conf
        block: |
          anchor "ocpgw"
          anchor "relayd/*"
          load anchor "ocpgw" from "/etc/ocpgw/pf.conf"
        validate: pfctl -nf %s
      notify: Load pf.conf

    - name: Install the router check
      copy:
        src: ../../../roles/relayd/templates/ocp_router_check.sh
        dest: /usr/local/bin/ocp_router_check
        group: _relayd
        mode: '0550'

    - name: Write the pools
      template: { src: relayd.conf.j2, dest: /etc/ocpgw/relayd.conf, mode: '0600', validate: relayd -nf %s }
      notify: Restart relayd

    - name: Include the pools in relayd.conf
      blockinfile:
        path: /etc/relayd.conf
        create: true
        mode: '0600'
        insertbefore: BOF
        block: include "/etc/ocpgw/relayd.conf"
      notify: Restart relayd

    - name: Write the zones
      template: { src: unbound.conf.j2, dest: /var/unbound/etc/ocpgw.conf, mode: '0644' }
      notify: Reload unbound

    - name: Include the zones in unbound.conf
      blockinfile:
        path: /var/unbound/etc/unbound.conf
        block: |
          server:
          {% for address in resolvers %}
            interface: {{ address }}
          {% endfor %}
          include: "/var/unbound/etc/ocpgw.conf"
        # A fresh OpenBSD has no trust anchor yet, and the check needs one.
        validate: sh -c '[ -e /var/unbound/db/root.key ] || unbound-anchor; unbound-checkconf "$0"' %s
      notify: Reload unbound

    - meta: flush_handlers

    - name: Record pfsync
      when: paired
      copy:
        content: "syncdev {{ carp.syncInterface }}\nup\n"
        dest: /etc/hostname.pfsync0
        mode: '0640'

    - name: Record the carp interfaces
      when: paired
      loop: '{{ vips if paired else [] }}'
      template:
        src: hostname.carp.j2
        dest: /etc/hostname.carp{{ item.split('.')[3] }}
        mode: '0640'

    - name: Start pfsync and the carp interfaces
      when: paired
      shell: |
        for file in /etc/hostname.pfsync0 /etc/hostname.carp*; do
          ifconfig ${file#*.} 2>/dev/null | grep -q '<UP' || { sh /etc/netstart ${file#*.} && echo changed; }
        done
      register: result
      changed_when: result.stdout != ''

    # The service module would see Linux here. On OpenBSD it runs these commands.
    - name: Run the daemons
      loop: [relayd, unbound]
      shell: |
        rcctl get {{ item }} status || { rcctl enable {{ item }} && echo changed; }
        rcctl check {{ item }} >/dev/null || rcctl start {{ item }}
      register: result
      changed_when: result.stdout != ''

  handlers:
    - name: Load the pf anchor
      command: pfctl -a ocpgw -f /etc/ocpgw/pf.conf

    - name: Load pf.conf
      command: pfctl -f /etc/pf.conf

    - name: Restart relayd
      shell: '! rcctl check relayd || rcctl restart relayd'

    - name: Reload unbound
      shell: '! rcctl check unbound || rcctl reload unbound'
