apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
  namespace: {{ .Release.Namespace | quote }}
data:
  settings.yaml: |
    {{- toYaml .Values.settings | nindent 4 }}
