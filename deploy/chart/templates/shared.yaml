{{- /* Generated from src/install by scripts/generate.ts. Do not edit. */}}
{{- if .Values.shared }}
{{- print "\n" (.Files.Get "files/crds.yaml") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dagjob-authors
  labels:
    app.kubernetes.io/name: dagjob
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - dagjob.dev
        apiVersions:
          - '*'
        resources:
          - dagjobs
          - crondagjobs
          - dagtemplates
          - dagjobs/status
        operations:
          - CREATE
          - UPDATE
        scope: '*'
  matchConditions:
    - name: decides-work
      expression: |-
        request.operation == "CREATE" ||
        request.?subResource.orValue("") == "status" ||
        object.metadata.generation != oldObject.metadata.generation ||
        [object.metadata.?annotations.orValue({}), oldObject.metadata.?annotations.orValue({})].exists(side, side.exists(key, key.startsWith("dagjob.dev/") && !(key in ["dagjob.dev/cancel", "dagjob.dev/suspend"]) && object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) ||
        [object.metadata.?labels.orValue({}), oldObject.metadata.?labels.orValue({})].exists(side, side.exists(key, (key.startsWith("dagjob.dev/") || key == "kueue.x-k8s.io/queue-name") && object.metadata.?labels[?key] != oldObject.metadata.?labels[?key]))
  validations:
    - expression: authorizer.group("batch").resource("jobs").namespace(request.namespace).check("create").allowed()
      messageExpression: '"creating, editing or retrying a " + request.kind.kind + " needs the right to create Jobs in " + request.namespace'
      reason: Forbidden
    - expression: |-
        oldObject == null || object.metadata.?labels[?"dagjob.dev/shard"] == oldObject.metadata.?labels[?"dagjob.dev/shard"] ||
        !(dyn(oldObject).?status.?phase.orValue("") in ["Pending", "Running", "Suspended"])
      message: 'the label dagjob.dev/shard cannot change while the run is going: wait for its end, or cancel it'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dagjob-authors
  labels:
    app.kubernetes.io/name: dagjob
spec:
  policyName: dagjob-authors
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dagjob-agents
  labels:
    app.kubernetes.io/name: dagjob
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
  matchConditions:
    - name: is-an-agent
      expression: object.?container.orValue("") == "dagjob-agent"
  validations:
    - expression: |-
        request.userInfo.username.startsWith("system:serviceaccount:") &&
        authorizer.group("dagjob.dev").resource("agents").namespace(request.namespace).check("attach").allowed()
      message: only the DagJob operator may attach to the container dagjob-agent
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dagjob-agents
  labels:
    app.kubernetes.io/name: dagjob
spec:
  policyName: dagjob-agents
  validationActions:
    - Deny
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dagjob-view
  labels:
    app.kubernetes.io/name: dagjob
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs
      - crondagjobs
      - dagtemplates
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dagjob-edit
  labels:
    app.kubernetes.io/name: dagjob
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
rules:
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs
      - crondagjobs
      - dagtemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs
      - crondagjobs
      - dagtemplates
    verbs:
      - create
      - update
      - patch
      - delete
      - deletecollection
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dagjob-approve
  labels:
    app.kubernetes.io/name: dagjob
rules:
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs
      - crondagjobs
      - dagtemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - dagjob.dev
    resources:
      - dagjobs
    verbs:
      - patch
{{- end }}
