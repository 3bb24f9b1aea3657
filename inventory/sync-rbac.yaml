# All that "ocpgw-provision sync" needs of a cluster: oc apply -f sync-rbac.yaml
# Take out the rules of the parts that you leave off. docs/sync.md makes a kubeconfig of the token.
apiVersion: v1
kind: Namespace
metadata: { name: ocpgw }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: sync, namespace: ocpgw }
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: ocpgw-sync }
rules:
  # always: its UID tells this cluster from any other
  - { apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [list] }
  # nodes, bgp
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch] }
  # services, dns
  - { apiGroups: [''], resources: [services], verbs: [list, watch] }
  # services
  - { apiGroups: [''], resources: [services/status], verbs: [patch] }
  # dns, front
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch] }
  - { apiGroups: [route.openshift.io], resources: [routes], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: ocpgw-sync }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ocpgw-sync }
subjects:
  - { kind: ServiceAccount, name: sync, namespace: ocpgw }
