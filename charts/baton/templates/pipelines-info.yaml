{{- if and .Values.pipelinesInfo.enabled (not .Values.managedOnly) }}
{{- $namespace := .Values.pipelinesInfo.namespace | default .Release.Namespace }}
{{- $metadata := dict "name" "pipelines-info" "namespace" $namespace "labels" (include "baton.labels" . | fromYaml) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- toYaml $metadata | nindent 2 }}
data:
  version: {{ index .Chart.Annotations "baton.dev/tekton-version" | quote }}
  baton: {{ .Chart.AppVersion | quote }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [pipelines-info]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pipelines-info}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
{{- end }}
{{- end }}
