# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    grove.io/version: 0.1.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: clustertopologybindings.grove.io
spec:
  conversion:
    strategy: None
  group: grove.io
  names:
    kind: ClusterTopologyBinding
    listKind: ClusterTopologyBindingList
    plural: clustertopologybindings
    shortNames:
    - ct
    singular: clustertopologybinding
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.levels[*].domain
      name: Domains
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Names the levels of the cluster's topology and maps each to a node label.
        properties:
          apiVersion:
            description: The API group and version.
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The hierarchy.
            properties:
              levels:
                description: The levels, widest first.
                items:
                  description: One level of the cluster's hierarchy.
                  properties:
                    domain:
                      description: The name that workloads use for this level, such as zone or rack.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[a-z][a-z0-9-]*$
                      type: string
                    key:
                      description: The node label whose value tells the domains of this level apart.
                      maxLength: 63
                      minLength: 1
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                      type: string
                  required:
                  - domain
                  - key
                  type: object
                minItems: 1
                type: array
              schedulerTopologyBindings:
                description: Topology objects that the operator only compares with the levels. For a topology-aware
                  scheduler that is not listed, it creates one.
                items:
                  description: A scheduler's topology object that someone else manages.
                  properties:
                    schedulerName:
                      description: The scheduler back end.
                      type: string
                    topologyReference:
                      description: The name of its topology object.
                      type: string
                  required:
                  - schedulerName
                  - topologyReference
                  type: object
                type: array
            required:
            - levels
            type: object
          status:
            description: What the operator last saw.
            properties:
              conditions:
                description: The object's state, by aspect.
                items:
                  description: One aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that it was judged from.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      description: The aspect, in CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              observedGeneration:
                description: The latest generation that the operator has fully acted on.
                format: int64
                type: integer
              schedulerTopologyStatuses:
                description: One entry for each topology-aware scheduler.
                items:
                  description: How one scheduler's topology object compares with the levels.
                  properties:
                    inSync:
                      description: Whether it has the same levels.
                      type: boolean
                    message:
                      description: How it differs.
                      type: string
                    schedulerBackendTopologyObservedGeneration:
                      description: Its generation when it was compared.
                      format: int64
                      type: integer
                    schedulerName:
                      description: The scheduler back end.
                      type: string
                    topologyReference:
                      description: The name of its topology object.
                      type: string
                  required:
                  - schedulerName
                  - topologyReference
                  - inSync
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.levels[*].domain
      name: Domains
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Names the levels of the cluster's topology and maps each to a node label.
        properties:
          apiVersion:
            description: The API group and version.
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The hierarchy.
            properties:
              levels:
                description: The levels, widest first.
                items:
                  description: One level of the cluster's hierarchy.
                  properties:
                    domain:
                      description: The name that workloads use for this level, such as zone or rack.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[a-z][a-z0-9-]*$
                      type: string
                    key:
                      description: The node label whose value tells the domains of this level apart.
                      maxLength: 63
                      minLength: 1
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                      type: string
                  required:
                  - domain
                  - key
                  type: object
                minItems: 1
                type: array
              schedulerTopologyBindings:
                description: Topology objects that the operator only compares with the levels. For a topology-aware
                  scheduler that is not listed, it creates one.
                items:
                  description: A scheduler's topology object that someone else manages.
                  properties:
                    schedulerName:
                      description: The scheduler back end.
                      type: string
                    topologyReference:
                      description: The name of its topology object.
                      type: string
                  required:
                  - schedulerName
                  - topologyReference
                  type: object
                type: array
            required:
            - levels
            type: object
          status:
            description: What the operator last saw.
            properties:
              conditions:
                description: The object's state, by aspect.
                items:
                  description: One aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation that it was judged from.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: Why, for programs.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      description: The aspect, in CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              observedGeneration:
                description: The latest generation that the operator has fully acted on.
                format: int64
                type: integer
              schedulerTopologyStatuses:
                description: One entry for each topology-aware scheduler.
                items:
                  description: How one scheduler's topology object compares with the levels.
                  properties:
                    inSync:
                      description: Whether it has the same levels.
                      type: boolean
                    message:
                      description: How it differs.
                      type: string
                    schedulerBackendTopologyObservedGeneration:
                      description: Its generation when it was compared.
                      format: int64
                      type: integer
                    schedulerName:
                      description: The scheduler back end.
                      type: string
                    topologyReference:
                      description: The name of its topology object.
                      type: string
                  required:
                  - schedulerName
                  - topologyReference
                  - inSync
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
