{{- /* Generated from src/install by scripts/generate.ts. Do not edit. */}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - pods/attach
        operations:
          - CONNECT
        scope: '*'
      - apiGroups:
          - ''
        apiVersions:
          - '*'
        resources:
          - pods
          - configmaps
          - persistentvolumeclaims
        operations:
          - CREATE
          - UPDATE
          - DELETE
        scope: '*'
      - apiGroups:
          - batch
        apiVersions:
          - '*'
        resources:
          - jobs
        operations:
          - CREATE
          - UPDATE
          - DELETE
        scope: '*'
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == "system:serviceaccount:{{ $.Release.Namespace }}:{{ $.Values.name | default $.Release.Name }}"
  validations:
    - expression: request.operation != "CONNECT" || object.?container.orValue("") == "dagjob-agent"
      message: the DagJob operator attaches only to the container dagjob-agent
      reason: Forbidden
    - expression: |-
        request.operation == "CONNECT" ||
        (object == null || object.metadata.?labels.orValue({}).exists(key, key.startsWith("dagjob.dev/"))) &&
        (oldObject == null || oldObject.metadata.?labels.orValue({}).exists(key, key.startsWith("dagjob.dev/")))
      message: the DagJob operator writes only objects that have a dagjob.dev/ label
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
spec:
  policyName: '{{ $.Values.name | default $.Release.Name }}-operator'
  validationActions:
    - Deny
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}'
  namespace: '{{ $.Release.Namespace }}'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-lease'
  namespace: '{{ $.Release.Namespace }}'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - create
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-lease'
  namespace: '{{ $.Release.Namespace }}'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: '{{ $.Values.name | default $.Release.Name }}-lease'
subjects:
  - kind: ServiceAccount
    name: '{{ $.Values.name | default $.Release.Name }}'
    namespace: '{{ $.Release.Namespace }}'
{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
  namespace: '{{ . }}'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
rules:
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs
    verbs:
      - get
      - list
      - watch
      - create
      - delete
      - patch
  - apiGroups:
      - dagjob.dev
    resources:
      - crondagjobs
      - dagtemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs/status
      - crondagjobs/status
    verbs:
      - patch
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - get
      - list
      - watch
      - create
      - delete
      - deletecollection
  - apiGroups:
      - ''
    resources:
      - pods
    verbs:
      - list
      - watch
      - patch
      - delete
      - deletecollection
  - apiGroups:
      - ''
    resources:
      - pods/attach
    verbs:
      - get
      - create
  - apiGroups:
      - dagjob.dev
    resources:
      - agents
    verbs:
      - attach
  - apiGroups:
      - ''
    resources:
      - pods/log
    verbs:
      - get
  - apiGroups:
      - ''
    resources:
      - configmaps
    verbs:
      - get
      - create
      - patch
      - delete
      - deletecollection
  - apiGroups:
      - ''
    resources:
      - persistentvolumeclaims
    verbs:
      - get
      - create
      - delete
  - apiGroups:
      - ''
    resources:
      - events
    verbs:
      - list
      - watch
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
  namespace: '{{ . }}'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
subjects:
  - kind: ServiceAccount
    name: '{{ $.Values.name | default $.Release.Name }}'
    namespace: '{{ $.Release.Namespace }}'
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
rules:
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs
    verbs:
      - get
      - list
      - watch
      - create
      - delete
      - patch
  - apiGroups:
      - dagjob.dev
    resources:
      - crondagjobs
      - dagtemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs/status
      - crondagjobs/status
    verbs:
      - patch
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - get
      - list
      - watch
      - create
      - delete
      - deletecollection
  - apiGroups:
      - ''
    resources:
      - pods
    verbs:
      - list
      - watch
      - patch
      - delete
      - deletecollection
  - apiGroups:
      - ''
    resources:
      - pods/attach
    verbs:
      - get
      - create
  - apiGroups:
      - dagjob.dev
    resources:
      - agents
    verbs:
      - attach
  - apiGroups:
      - ''
    resources:
      - pods/log
    verbs:
      - get
  - apiGroups:
      - ''
    resources:
      - configmaps
    verbs:
      - get
      - create
      - patch
      - delete
      - deletecollection
  - apiGroups:
      - ''
    resources:
      - persistentvolumeclaims
    verbs:
      - get
      - create
      - delete
  - apiGroups:
      - ''
    resources:
      - events
    verbs:
      - list
      - watch
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: '{{ $.Values.name | default $.Release.Name }}'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: '{{ $.Values.name | default $.Release.Name }}-operator'
subjects:
  - kind: ServiceAccount
    name: '{{ $.Values.name | default $.Release.Name }}'
    namespace: '{{ $.Release.Namespace }}'
{{- end }}
