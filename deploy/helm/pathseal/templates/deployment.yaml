{{- if not (or .Values.tls.secret .Values.tls.allowPlaintext) }}
{{- fail "set tls.secret, or tls.allowPlaintext=true to serve verification without TLS" }}
{{- end }}
{{- if and .Values.grants (not .Values.tls.secret) }}
{{- fail "grants need tls.secret, since clients are known by their certificates" }}
{{- end }}
{{- if ne (empty .Values.tls.secret) (empty .Values.tls.clientCaSecret) }}
{{- fail "tls.secret and tls.clientCaSecret go together: the second names a Secret whose ca.crt vouches for clients" }}
{{- end }}
{{- $secrets := dict "keys" .Values.keys.secret "store-key" .Values.keys.storeKeySecret "tls" .Values.tls.secret "client-ca" .Values.tls.clientCaSecret }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pathseal.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  # Clients must find a new pod in the DNS, whose answers are cached, before an old one goes.
  minReadySeconds: 30
  selector:
    matchLabels:
      {{- include "pathseal.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "pathseal.selector" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "pathseal.selector" . | nindent 14 }}
      containers:
        - name: pathseald
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [pathseald]
          args:
            - --state-dir=/run/pathseal/state
            - --listen={{ .Values.listenHost }}:9791
            - --metrics-listen={{ .Values.listenHost }}:9790
            - --table-memory={{ int .Values.tableMemoryMiB }}
            - --hop-cache={{ int .Values.hopCacheMiB }}
            - --max-connection-age={{ int .Values.maxConnectionAgeSeconds }}
            - --keys-dir=/etc/pathseal/keys
            {{- if .Values.keys.storeKeySecret }}
            - --store-key=/etc/pathseal/store-key/store.key
            {{- end }}
            {{- if .Values.tls.secret }}
            - --tls-cert=/etc/pathseal/tls/tls.crt
            - --tls-key=/etc/pathseal/tls/tls.key
            - --client-ca=/etc/pathseal/client-ca/ca.crt
            - --policy=/etc/pathseal/policy/policy.json
            {{- else }}
            - --allow-plaintext
            {{- end }}
            {{- range .Values.rtr }}
            - {{ print "--rtr=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 9791}
            - {name: metrics, containerPort: 9790}
          startupProbe:
            {{- include "pathseal.probe" "" | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 60
          # A rollout stops at the first pod that gets no router keys.
          readinessProbe:
            {{- include "pathseal.probe" "pathseal.v1.BgpsecService" | nindent 12 }}
          livenessProbe:
            {{- include "pathseal.probe" "" | nindent 12 }}
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: run, mountPath: /run/pathseal}
            - {name: policy, mountPath: /etc/pathseal/policy, readOnly: true}
            {{- range $name, $secret := $secrets }}
            {{- if or $secret (eq $name "keys") }}
            - {name: {{ $name }}, mountPath: /etc/pathseal/{{ $name }}, readOnly: true}
            {{- end }}
            {{- end }}
      volumes:
        - name: run
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: policy
          configMap: {name: {{ include "pathseal.name" . }}}
        {{- range $name, $secret := $secrets }}
        {{- if $secret }}
        - name: {{ $name }}
          secret: {secretName: {{ quote $secret }}, defaultMode: 0440}
        {{- else if eq $name "keys" }}
        - name: keys
          emptyDir: {}
        {{- end }}
        {{- end }}
