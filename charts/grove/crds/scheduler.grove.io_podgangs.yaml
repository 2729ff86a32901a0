# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    grove.io/version: 0.1.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: podgangs.scheduler.grove.io
spec:
  conversion:
    strategy: None
  group: scheduler.grove.io
  names:
    kind: PodGang
    listKind: PodGangList
    plural: podgangs
    shortNames:
    - pg
    singular: podgang
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Pods that a scheduler must place together or not at all. The operator makes it from a PodCliqueSet.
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
            description: The pods of a gang and where they may go.
            properties:
              podgroups:
                description: One entry for each PodClique in the gang.
                items:
                  description: The pods that one PodClique has in the gang.
                  properties:
                    minReplicas:
                      description: How many of the pods must be placed for the gang to be placed.
                      format: int32
                      type: integer
                    name:
                      description: The PodClique.
                      type: string
                    podReferences:
                      description: The pods, sorted by name.
                      items:
                        description: A reference to an object.
                        properties:
                          name:
                            description: Its name.
                            type: string
                          namespace:
                            description: Its namespace.
                            type: string
                        required:
                        - namespace
                        - name
                        type: object
                      type: array
                    topologyConstraint:
                      description: How close together the pods must be placed.
                      properties:
                        packConstraint:
                          description: The node labels to pack pods by.
                          properties:
                            preferred:
                              description: The key of a label that should have one value on all the pods' nodes.
                              type: string
                            required:
                              description: The key of a label that must have one value on all the pods' nodes.
                              type: string
                          type: object
                      type: object
                  required:
                  - name
                  - minReplicas
                  - podReferences
                  type: object
                type: array
              priorityClassName:
                description: The priority of the gang.
                type: string
              reuseReservationRef:
                description: A gang whose placement the scheduler may reuse. Grove does not set it.
                properties:
                  name:
                    description: Its name.
                    type: string
                  namespace:
                    description: Its namespace.
                    type: string
                required:
                - namespace
                - name
                type: object
              topologyConstraint:
                description: How close together the pods must be placed.
                properties:
                  packConstraint:
                    description: The node labels to pack pods by.
                    properties:
                      preferred:
                        description: The key of a label that should have one value on all the pods' nodes.
                        type: string
                      required:
                        description: The key of a label that must have one value on all the pods' nodes.
                        type: string
                    type: object
                type: object
              topologyConstraintGroupConfigs:
                description: Constraints that span several pod groups.
                items:
                  description: 'Pod groups that are packed together: one replica of a scaling group.'
                  properties:
                    name:
                      description: Unique in the gang.
                      type: string
                    podGroupNames:
                      description: The pod groups.
                      items:
                        type: string
                      type: array
                    topologyConstraint:
                      description: How close together the pods must be placed.
                      properties:
                        packConstraint:
                          description: The node labels to pack pods by.
                          properties:
                            preferred:
                              description: The key of a label that should have one value on all the pods' nodes.
                              type: string
                            required:
                              description: The key of a label that must have one value on all the pods' nodes.
                              type: string
                          type: object
                      type: object
                  required:
                  - name
                  - podGroupNames
                  type: object
                type: array
            required:
            - podgroups
            type: object
          status:
            description: How far the gang has come.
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
              lastPlacementRetry:
                description: When it last did. The back-off runs from here.
                format: date-time
                type: string
              lastReady:
                description: When the condition Ready last turned True.
                format: date-time
                type: string
              lastScheduled:
                description: When the condition Scheduled last turned True.
                format: date-time
                type: string
              phase:
                description: Pending until it is placed, Starting until it is ready, then Running.
                type: string
              placement:
                description: An attempt of Grove's gang scheduling to have pods bound together. It is written before
                  any gate is lifted.
                properties:
                  attempt:
                    description: Counts the attempts in a row, from 1.
                    format: int32
                    type: integer
                  phase:
                    description: Reserved until every pod is bound. RollingBack while the pods are deleted because
                      one was not.
                    enum:
                    - Reserved
                    - Bound
                    - RollingBack
                    type: string
                  podCliques:
                    description: The PodCliques concerned. Empty once Bound.
                    items:
                      type: string
                    type: array
                  pods:
                    description: The names of the pods. Empty once Bound.
                    items:
                      type: string
                    type: array
                  reservedAt:
                    description: When the attempt began.
                    format: date-time
                    type: string
                required:
                - attempt
                - phase
                - reservedAt
                type: object
              placementRetries:
                description: How often gang scheduling has rolled a placement back. Cleared once all pods are bound.
                type: integer
              placementScore:
                description: A scheduler's rating of the placement, where 1.0 is best.
                type: number
              refusedNodes:
                description: Nodes that did not take their pods, and are now tried last.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
