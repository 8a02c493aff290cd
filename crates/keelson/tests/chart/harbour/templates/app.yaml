{{- $earlier := lookup "v1" "Secret" .Release.Namespace "database" }}
apiVersion: v1
kind: Secret
metadata:
  name: database
  labels: {{ include "labels" . }}
data:
  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) $earlier }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {{ include "labels" . }}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
        roll: {{ randAlphaNum 12 | sha256sum | quote }}
        day: {{ now | date "2006-01-02" | quote }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}
          env: [{name: TOKEN, value: "Bearer {{ .Values.token }}"}]
---
apiVersion: GROUP/v1
kind: Buoy
metadata:
  name: north
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: facts
data:
  release: "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}"
  version: {{ .Capabilities.KubeVersion.Version }}
  apis: "{{ range list "policy/v1beta1" "policy/v1" "apps/v1/Deployment" "GROUP/v1/Buoy" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}"
  buoy: "{{ lookup "GROUP/v1" "Buoy" .Release.Namespace "south" }}"
  numbers: "{{ .Values.size }} {{ .Values.ports }}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
  annotations: {helm.sh/resource-policy: keep}
{{- if .Values.old }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: old
{{- end }}
{{- range until (int .Values.berths) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: berth-{{ . }}
  labels: {{ include "labels" $ }}
data: {state: free}
{{- end }}
