{{- if .Values.rbac.create }}
{{- include "baton.grant" (list $ "election" .Release.Namespace) }}
{{- range .Values.namespaces }}
{{- include "baton.grant" (list $ "runs" .) }}
{{- else }}
{{- include "baton.grant" (list $ "runs" "") }}
{{- end }}
{{- range .Values.resolverNamespaces }}
{{- if and $.Values.namespaces (not (has . $.Values.namespaces)) }}
{{- include "baton.grant" (list $ "resolver" .) }}
{{- end }}
{{- end }}
{{- end }}
