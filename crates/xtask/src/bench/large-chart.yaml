{{- $labels := dict "release" .Release.Name "helm.sh/chart" (print .Chart.Name "-" .Chart.Version) }}
{{- range $index := until 10 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{ dict "name" (print "app-" $index) "labels" $labels | toJson }}
rules: [{apiGroups: [""], resources: [pods, services, endpoints], verbs: [get, list, watch]}]
{{- end }}
{{- range $index := until 25 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ dict "name" (print "dashboard-" $index) "labels" $labels | toJson }}
data:
  dashboard.json: |
    {{- range $panel := until 100 }}
    {"id": {{ $panel }}, "uid": "{{ print $index "/" $panel | sha256sum | trunc 12 }}", "type": "timeseries", "expr": "sum(rate(requests_total{panel='{{ $panel }}'}[5m]))"}
    {{- end }}
---
apiVersion: bench.example.com/v1
kind: Thing0
metadata: {{ dict "name" (print "rules-" $index) "labels" $labels | toJson }}
setting0:
  {{- range $group := until 5 }}
  setting{{ $group }}:
    {{- range $rule := until 10 }}
    setting{{ $rule }}: max_over_time(up{job="{{ print $index "/" $group "/" $rule | sha256sum | trunc 12 }}"}[5m]) == 0
    {{- end }}
  {{- end }}
{{- end }}
