{{- $chosen := list }}
{{- range list "issuer" "relay" "aggregator" "helper" "collector" "agent" }}
{{- $chosen = append $chosen (get $.Values .).secret }}
{{- end }}
{{- if not (compact $chosen) }}
{{- fail "no role is chosen; name the Secret with a role's folder, as in --set aggregator.secret=NAME" }}
{{- end }}
{{- if not .Values.image }}
{{- fail "there is no public image; build deploy/Containerfile, and name it with --set image=NAME:TAG" }}
{{- end }}
{{- if and .Values.agent.tracedNamespaces (not .Values.agent.secret) }}
{{- fail "agent.tracedNamespaces needs the agent; set agent.secret too" }}
{{- end }}
