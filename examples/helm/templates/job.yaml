{{- $volume := dict "mode" "config-map" "name" (printf "%s-settings" .Release.Name) "mountPath" "/etc/training" }}
{{- /* The checksum makes a change of the settings a change of the job. */}}
{{- $pod := dict "metadata" (dict "annotations" (dict "checksum/settings" (toYaml .Values.settings | sha256sum))) }}
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
spec:
  {{- merge (dict "storage" (dict "settings" $volume) "podTemplate" $pod) .Values.job | toYaml | nindent 2 }}
