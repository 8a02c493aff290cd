apiVersion: v1
kind: ConfigMap
metadata:
  name: pilot
data:
  numbers: "{{ .Values.global.user }}"
