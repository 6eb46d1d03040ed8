# Each replica leases a node of its own. Apply role.yaml first, and put your image below.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 3
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      serviceAccountName: snowmint
      containers:
        - name: orders
          image: orders:1.0
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: SNOWMINT_STORE
              value: kubernetes://$(POD_NAMESPACE)
            # Another cluster whose IDs meet these needs another range, such as 512..1024.
            - name: SNOWMINT_NODES
              value: 0..512
