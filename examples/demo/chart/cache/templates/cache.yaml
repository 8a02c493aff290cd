{{- $earlier := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  PASSWORD: {{ dig "data" "PASSWORD" (randAlphaNum 24 | b64enc) $earlier }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: cache
          image: cache:{{ .Values.tag }}
          envFrom:
            - secretRef: {name: {{ .Release.Name }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-snapshot
  annotations:
    helm.sh/hook: pre-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: snapshot
          image: cache:{{ .Values.tag }}
          args: [snapshot]
