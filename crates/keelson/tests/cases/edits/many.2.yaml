apiVersion: apps/v1
kind: Deployment
metadata: {name: bundle}
spec:
  replicas: 0
  strategy: {type: Recreate}
  selector: {matchLabels: {app: many}}
  template:
    metadata: {labels: {app: many}}
    spec:
      serviceAccountName: second
      nodeSelector: {}
      containers:
      - {name: proxy, image: 'proxy:latest'}
      - {name: helper, image: 'helper:1'}
      - name: app
        image: app:latest
        args: []
        env: [{name: KEY, valueFrom: {secretKeyRef: {name: keys, key: key}}}]
        livenessProbe: {tcpSocket: {port: 80}}
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: Service
metadata: {name: bundle}
spec:
  ports: [{name: admin, port: 81}, {name: web, port: 8080}]
