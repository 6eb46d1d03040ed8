# What release 0.1.1 wrote, in format 1. Every later release must read it, so never edit this file.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: namespaces/-4frders
    snowmint/value: format=1 serial=1 writer=c79ecf97b02b36e8 drops=0 layout=time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z
      history=0000000000000000000 0 30000 1798354235685 none
  labels:
    app.kubernetes.io/managed-by: snowmint
    snowmint/group: d89b7470
  name: snowmint-namespaces--4frders
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: nodes/-4frders/0
    snowmint/value: format=1 serial=2 writer=c79ecf97b02b36e8 void=0 floor=1767225600000
      mark=1798354235690 owner=none
  labels:
    app.kubernetes.io/managed-by: snowmint
    snowmint/group: 41b33259
  name: snowmint-nodes--4frders-0
spec: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    snowmint/key: nodes/-4frders/1
    snowmint/value: format=1 serial=1 writer=7f61a21b0b62c729 void=0 floor=1767225600000
      mark=1798354265725 owner=7f61a21b0b62c729 expiry=1798354265743 holder=31961@orders-1
  labels:
    app.kubernetes.io/managed-by: snowmint
    snowmint/group: 41b33259
  name: snowmint-nodes--4frders-1
spec: {}
