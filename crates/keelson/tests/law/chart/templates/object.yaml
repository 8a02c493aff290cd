{{ .Values.text }}
