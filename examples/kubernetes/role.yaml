# All that a pod needs to lease nodes. Apply it with `kubectl apply --namespace NAMESPACE -f role.yaml`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: snowmint
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: snowmint
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: snowmint
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: snowmint
subjects:
  - kind: ServiceAccount
    name: snowmint
