apiVersion: batch/v1
kind: Job
metadata:
  name: hook-migrate
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec: {backoffLimit: 0, template: {spec: {{ include "pod" .Values.migration }} } }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hook-migrate
  annotations: {helm.sh/hook: "pre-install, pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded}
---
apiVersion: v1
kind: Secret
metadata:
  name: hook-seed
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-5"}
stringData: {seed: "{{ randAlphaNum 20 }}"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hook-greet
  annotations: {helm.sh/hook: "post-install,post-upgrade", helm.sh/hook-delete-policy: "hook-succeeded,hook-failed"}
spec: {backoffLimit: 0, template: {spec: {{ include "pod" .Values.greeter }} } }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hook-drain
  annotations: {helm.sh/hook: pre-delete}
spec: {template: {spec: {{ include "pod" "drain:1" }} } }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-farewell
  annotations: {helm.sh/hook: post-delete}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook-test
  annotations: {helm.sh/hook: test}
