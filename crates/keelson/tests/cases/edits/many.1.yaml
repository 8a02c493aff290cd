apiVersion: apps/v1
kind: Deployment
metadata: {name: bundle}
spec:
  replicas: 0
  selector: {matchLabels: {app: many}}
  template:
    metadata: {labels: {app: many}}
    spec:
      serviceAccountName: first
      nodeSelector: {disk: fast}
      containers:
      - name: app
        image: app:1
        args: [-v]
        env: [{name: KEY, value: plain}]
        livenessProbe: {httpGet: {path: /live, port: 80}}
      - {name: helper, image: 'helper:latest'}
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: bundle}
spec:
  type: NodePort
  ports: [{name: web, port: 80}, {name: admin, port: 81}]
