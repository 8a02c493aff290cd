apiVersion: v1
kind: Namespace
metadata:
  name: tide-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tide-operator
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tide-operator
spec:
  selector:
    matchLabels:
      app: tide-operator
  template:
    metadata:
      labels:
        app: tide-operator
    spec:
      serviceAccountName: tide-operator
      containers:
        - name: operator
          image: registry.k8s.io/pause:3.10
