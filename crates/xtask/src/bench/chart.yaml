{{- range $index := until 10 }}
{{- $labels := dict "app" (print "app-" $index) "helm.sh/chart" (print $.Chart.Name "-" $.Chart.Version) }}
{{- $metadata := dict "name" $labels.app "labels" $labels | toJson }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{ $metadata }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ $metadata }}
data: {mode: fast}
---
apiVersion: v1
kind: Secret
metadata: {{ $metadata }}
stringData: {password: only-for-the-benchmark}
---
apiVersion: v1
kind: Service
metadata: {{ $metadata }}
spec:
  clusterIP: None
  selector: {app: {{ $labels.app }}}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ $metadata }}
spec:
  selector:
    matchLabels: {app: {{ $labels.app }}}
  template:
    metadata:
      labels: {app: {{ $labels.app }}}
    spec:
      containers:
        - name: app
          image: app:{{ $.Values.tag }}
{{- end }}
