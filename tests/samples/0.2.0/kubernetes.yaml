apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "namespaces/-4frders"
    snowmint/value: "format=1 serial=1 writer=a5c3beadc2294e4c drops=0 layout=time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z history=0000000000000000000 0 30000 1798701039281 none"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "d89b7470"
  name: snowmint-namespaces--4frders
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "nodes/-4frders/0"
    snowmint/value: "format=1 serial=2 writer=a5c3beadc2294e4c void=0 floor=1767225600000 mark=1798701039295 owner=none"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "41b33259"
  name: snowmint-nodes--4frders-0
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "nodes/-4frders/1"
    snowmint/value: "format=1 serial=7 writer=9810e4f2e445f67f void=0 floor=1767225600000 mark=1798701045298 owner=9810e4f2e445f67f expiry=1798701045304 holder=21322@orders-1"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "41b33259"
  name: snowmint-nodes--4frders-1
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "nodes/-4frders/2"
    snowmint/value: "format=1 serial=2 writer=5f5473bc56561464 void=0 floor=1767225600000 mark=1798701042960 owner=none"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "41b33259"
  name: snowmint-nodes--4frders-2
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "nodes/-4frders/4"
    snowmint/value: "format=1 serial=3 writer=0000000000000000 void=0 floor=1798701039395 mark=3966248855551 owner=0000000000000000 expiry=0 holder=the old billing service"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "41b33259"
  name: snowmint-nodes--4frders-4
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "nodes/-4frders/5"
    snowmint/value: "format=1 serial=1 writer=0000000000000000 void=0 floor=1767225600000 mark=3966248855551 owner=0000000000000000 expiry=0 holder=the old billing service"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "41b33259"
  name: snowmint-nodes--4frders-5
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "nodes/-4frders/6"
    snowmint/value: "format=1 serial=2 writer=0000000000000000 void=0 floor=1798701077070 mark=1798701077070 owner=none"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "41b33259"
  name: snowmint-nodes--4frders-6
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: "nodes/-4frders/8"
    snowmint/value: "format=1 serial=1 writer=0000000000000000 void=0 floor=1767225600000 mark=3966248855551 owner=0000000000000000 expiry=0 holder=moved to the directory /tmp/snowmint-sample, in move a5328c0b0b295597"
  labels:
    app.kubernetes.io/managed-by: "snowmint"
    snowmint/group: "41b33259"
  name: snowmint-nodes--4frders-8
spec: {}
