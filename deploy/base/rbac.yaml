# Generated from src/install by scripts/generate.ts. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: dagjob
  namespace: dagjob-system
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: dagjob
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dagjob-lease
  namespace: dagjob-system
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: dagjob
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
  name: dagjob-lease
  namespace: dagjob-system
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: dagjob
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: dagjob-lease
subjects:
  - kind: ServiceAccount
    name: dagjob
    namespace: dagjob-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dagjob-operator
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: dagjob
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
  name: dagjob-operator
  labels:
    app.kubernetes.io/name: dagjob
    app.kubernetes.io/instance: dagjob
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: dagjob-operator
subjects:
  - kind: ServiceAccount
    name: dagjob
    namespace: dagjob-system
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
