{{- /*
Helm never upgrades what is in a chart's crds/ folder, so the CRDs are templates. files/crds is a link to the generated
ones. A CRD of Baton's that kubectl or another release installed is left alone, and NOTES.txt says so.
*/}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $stored := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $crd.metadata.name }}
{{- if and $stored (ne (dig "metadata" "labels" "app.kubernetes.io/part-of" "" $stored) "baton") }}
{{- fail (printf "The CRD %s is not Baton's, so Tekton seems to be installed. Nothing was changed. To run beside Tekton, add --set crds.install=false,managedOnly=true. To replace Tekton, follow docs/moving-from-tekton.md." $crd.metadata.name) }}
{{- end }}
{{- if or (not $stored) (include "baton.owns" (list $ $stored)) }}
---
{{ dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) | merge $crd | toYaml }}
{{- end }}
{{- else }}
{{- fail "The chart has no CRDs: files/crds must be a link to the repository's crds folder." }}
{{- end }}
{{- else if and (.Capabilities.APIVersions.Has "tekton.dev/v1beta1/CustomRun") (not .Values.managedOnly) }}
{{- /* Only Tekton defines CustomRun, and asking for it needs no right to read CRDs. */}}
{{- fail "Tekton seems to be installed, and both it and Baton would run each pipeline. Add --set managedOnly=true. If Tekton is gone, delete the CRD customruns.tekton.dev." }}
{{- end }}
