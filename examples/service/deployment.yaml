# It needs the image from the Dockerfile, and a Secret:
#   kubectl create secret generic snowmint --from-file=store=url.txt --from-file=token=token.txt
apiVersion: apps/v1
kind: Deployment
metadata:
  name: snowmint
spec:
  replicas: 2
  selector:
    matchLabels: {app: snowmint}
  template:
    metadata:
      labels: {app: snowmint}
    spec:
      # The pause below, 15 s for the requests in flight, and 5 s to give the node back.
      terminationGracePeriodSeconds: 30
      containers:
        - name: snowmint
          image: registry.example.com/snowmint:0.3.0
          ports:
            - {name: http, containerPort: 7669}
          env:
            - name: SNOWMINT_STORE
              valueFrom:
                secretKeyRef: {name: snowmint, key: store}
            # The service does not start without it. To rotate it, list the old and the new token for a while.
            - name: SNOWMINT_TOKEN
              valueFrom:
                secretKeyRef: {name: snowmint, key: token}
          # The service listens only once it has a node, which can take the term and 5 s.
          startupProbe:
            httpGet: {path: /live, port: http}
            periodSeconds: 1
            failureThreshold: 60
          # Not /ready: a restart does not help when the store is down.
          livenessProbe:
            httpGet: {path: /live, port: http}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
          # Gives the Service time to stop sending new connections. It needs Kubernetes 1.30.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: snowmint
spec:
  selector: {app: snowmint}
  ports:
    - {name: http, port: 7669, targetPort: http}
