# Generated from the models by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    grove.io/version: 0.1.0
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: podcliquescalinggroups.grove.io
spec:
  conversion:
    strategy: None
  group: grove.io
  names:
    kind: PodCliqueScalingGroup
    listKind: PodCliqueScalingGroupList
    plural: podcliquescalinggroups
    shortNames:
    - pcsg
    singular: podcliquescalinggroup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.minAvailable
      name: MinAvail
      type: integer
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.scheduledReplicas
      name: Scheduled
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.updateProgress.updatedPodCliquesCount
      name: PCLQs-Updated
      type: integer
    - jsonPath: .status.updateProgress.totalPodCliquesCount
      name: PCLQs-Total
      type: integer
    - jsonPath: .status.conditions[?(@.type=="MinAvailableBreached")].status
      name: MinBreached
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="UpdateInProgress")].reason
      name: Update
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Cliques that replicate as a unit, such as a leader and its workers. Made from a PodCliqueSet.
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
            description: The size and members of a scaling group.
            properties:
              cliqueNames:
                description: Each replica has one PodClique for each of these cliques.
                items:
                  type: string
                type: array
              minAvailable:
                default: 1
                description: How many replicas are placed with the base gang, and must stay available.
                format: int32
                type: integer
              replicas:
                default: 1
                description: The number of group replicas. 0 idles the group.
                format: int32
                type: integer
            required:
            - cliqueNames
            type: object
          status:
            description: What the operator last saw.
            properties:
              acceptedReplicas:
                description: 'The size that is kept up: `spec.replicas`, unless that exceeds a limit.'
                format: int32
                type: integer
              availableReplicas:
                default: 0
                description: Replicas in which every clique has minAvailable ready pods.
                format: int32
                type: integer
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
              currentPodCliqueSetGenerationHash:
                description: The revision of the set that all members have reached.
                type: string
              establishedAt:
                description: When its minimum was first scheduled. Absent before that, and once it is scaled below
                  minAvailable. Without it a breach never leads to gang termination.
                format: date-time
                type: string
              failingSince:
                description: The start of a breach that will lead to gang termination.
                format: date-time
                type: string
              lastErrors:
                description: What holds the object back. Cleared once nothing does.
                items:
                  description: Something that the operator could not do.
                  properties:
                    code:
                      description: A stable name for the failure, starting with ERR_.
                      type: string
                    description:
                      description: What went wrong.
                      type: string
                    observedAt:
                      description: When it went wrong.
                      format: date-time
                      type: string
                  required:
                  - code
                  - description
                  - observedAt
                  type: object
                type: array
              observedGeneration:
                description: The latest generation that the operator has fully acted on.
                format: int64
                type: integer
              recentTerminations:
                additionalProperties:
                  format: date-time
                  type: string
                description: By token, the recreations of its replicas that count against brakes.maxTerminations.
                type: object
              recoveries:
                additionalProperties:
                  description: The recreations of one group replica under recovery.policy. Ten minutes of readiness
                    clear them.
                  properties:
                    count:
                      description: How many there have been in a row.
                      format: int32
                      type: integer
                    lastRecreatedAt:
                      description: The back-off runs from here.
                      format: date-time
                      type: string
                    podCliqueSetGenerationHash:
                      description: They count only for this revision of the set.
                      type: string
                    reason:
                      description: What led to the latest.
                      type: string
                  required:
                  - count
                  - lastRecreatedAt
                  - reason
                  - podCliqueSetGenerationHash
                  type: object
                description: By index, the replicas that recovery.policy has recreated of late.
                type: object
              recreations:
                additionalProperties:
                  description: The decision to delete all PodCliques of one replica and make them anew.
                  properties:
                    firstClique:
                      description: The name and UID, joined by a slash, of the PodClique that is deleted first.
                        While that exists the recreation has not begun, and this entry has no effect.
                      type: string
                    podTemplateHashes:
                      additionalProperties:
                        additionalProperties:
                          format: int32
                          type: integer
                        type: object
                      description: How many pods of each revision each standalone PodClique had.
                      type: object
                    reason:
                      description: Why, for people.
                      type: string
                    sizes:
                      additionalProperties:
                        description: The size at which a PodClique comes back.
                        properties:
                          replicas:
                            description: Its size before it was deleted.
                            format: int32
                            type: integer
                          templateReplicas:
                            description: The count in the template that had last been applied to it.
                            format: int32
                            type: integer
                        required:
                        - replicas
                        - templateReplicas
                        type: object
                      description: By name, the PodCliques that were not at the template's size.
                      type: object
                    token:
                      description: The new PodCliques have it in their annotation grove.io/recreated-by.
                      type: string
                  required:
                  - token
                  - reason
                  type: object
                description: By index, the replicas whose PodCliques are being made anew.
                type: object
              replicaRevisions:
                additionalProperties:
                  type: string
                description: During an update, the indices of the replicas that have each revision, as in 0-2,5.
                  A key lists each member's name, template hash and size. A recreated replica comes back with its
                  own revision.
                type: object
              replicas:
                description: The spec.replicas last acted on.
                format: int32
                type: integer
              scheduledReplicas:
                default: 0
                description: Replicas in which every clique has minAvailable pods on nodes.
                format: int32
                type: integer
              selector:
                description: Selects one pod of each replica, for autoscalers.
                type: string
              spareReplicaIndices:
                description: The temporary replicas that rollingUpdate.maxSurge has added.
                items:
                  format: int32
                  type: integer
                type: array
              templateReplicas:
                description: The count in the set's template when it was last applied to this group.
                format: int32
                type: integer
              terminationDueAt:
                description: 'When that is due: failingSince plus the set''s terminationDelay. It waits longer for
                  a replacement that is loading.'
                format: date-time
                type: string
              updateProgress:
                description: The latest update. Absent until the first.
                properties:
                  lastProgressedAt:
                    description: When it last advanced; progressDeadline runs from here.
                    format: date-time
                    type: string
                  podCliqueSetGenerationHash:
                    description: The revision of the set that it moves to.
                    type: string
                  readyReplicaIndicesSelectedToUpdate:
                    description: Deprecated and no longer written.
                    properties:
                      completed:
                        description: The indices already replaced.
                        items:
                          format: int32
                          type: integer
                        type: array
                      current:
                        description: The index being replaced.
                        format: int32
                        type: integer
                    required:
                    - current
                    type: object
                  totalPodCliquesCount:
                    default: 0
                    description: Member PodCliques in all.
                    format: int32
                    type: integer
                  updateEndedAt:
                    description: When it ended. Absent while it runs.
                    format: date-time
                    type: string
                  updateStartedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  updatedPodCliquesCount:
                    default: 0
                    description: Member PodCliques that are up to date.
                    format: int32
                    type: integer
                required:
                - podCliqueSetGenerationHash
                - updateStartedAt
                type: object
              updatedReplicas:
                default: 0
                description: Available replicas of the newest revision.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.minAvailable
      name: MinAvail
      type: integer
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.scheduledReplicas
      name: Scheduled
      type: integer
    - jsonPath: .status.updatedReplicas
      name: Updated
      type: integer
    - jsonPath: .status.updateProgress.updatedPodCliquesCount
      name: PCLQs-Updated
      type: integer
    - jsonPath: .status.updateProgress.totalPodCliquesCount
      name: PCLQs-Total
      type: integer
    - jsonPath: .status.conditions[?(@.type=="MinAvailableBreached")].status
      name: MinBreached
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="UpdateInProgress")].reason
      name: Update
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Cliques that replicate as a unit, such as a leader and its workers. Made from a PodCliqueSet.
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
            description: The size and members of a scaling group.
            properties:
              cliqueNames:
                description: Each replica has one PodClique for each of these cliques.
                items:
                  type: string
                type: array
              minAvailable:
                default: 1
                description: How many replicas are placed with the base gang, and must stay available.
                format: int32
                type: integer
              replicas:
                default: 1
                description: The number of group replicas. 0 idles the group.
                format: int32
                type: integer
            required:
            - cliqueNames
            type: object
          status:
            description: What the operator last saw.
            properties:
              acceptedReplicas:
                description: 'The size that is kept up: `spec.replicas`, unless that exceeds a limit.'
                format: int32
                type: integer
              availableReplicas:
                default: 0
                description: Replicas in which every clique has minAvailable ready pods.
                format: int32
                type: integer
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
              currentPodCliqueSetGenerationHash:
                description: The revision of the set that all members have reached.
                type: string
              establishedAt:
                description: When its minimum was first scheduled. Absent before that, and once it is scaled below
                  minAvailable. Without it a breach never leads to gang termination.
                format: date-time
                type: string
              failingSince:
                description: The start of a breach that will lead to gang termination.
                format: date-time
                type: string
              lastErrors:
                description: What holds the object back. Cleared once nothing does.
                items:
                  description: Something that the operator could not do.
                  properties:
                    code:
                      description: A stable name for the failure, starting with ERR_.
                      type: string
                    description:
                      description: What went wrong.
                      type: string
                    observedAt:
                      description: When it went wrong.
                      format: date-time
                      type: string
                  required:
                  - code
                  - description
                  - observedAt
                  type: object
                type: array
              observedGeneration:
                description: The latest generation that the operator has fully acted on.
                format: int64
                type: integer
              recentTerminations:
                additionalProperties:
                  format: date-time
                  type: string
                description: By token, the recreations of its replicas that count against brakes.maxTerminations.
                type: object
              recoveries:
                additionalProperties:
                  description: The recreations of one group replica under recovery.policy. Ten minutes of readiness
                    clear them.
                  properties:
                    count:
                      description: How many there have been in a row.
                      format: int32
                      type: integer
                    lastRecreatedAt:
                      description: The back-off runs from here.
                      format: date-time
                      type: string
                    podCliqueSetGenerationHash:
                      description: They count only for this revision of the set.
                      type: string
                    reason:
                      description: What led to the latest.
                      type: string
                  required:
                  - count
                  - lastRecreatedAt
                  - reason
                  - podCliqueSetGenerationHash
                  type: object
                description: By index, the replicas that recovery.policy has recreated of late.
                type: object
              recreations:
                additionalProperties:
                  description: The decision to delete all PodCliques of one replica and make them anew.
                  properties:
                    firstClique:
                      description: The name and UID, joined by a slash, of the PodClique that is deleted first.
                        While that exists the recreation has not begun, and this entry has no effect.
                      type: string
                    podTemplateHashes:
                      additionalProperties:
                        additionalProperties:
                          format: int32
                          type: integer
                        type: object
                      description: How many pods of each revision each standalone PodClique had.
                      type: object
                    reason:
                      description: Why, for people.
                      type: string
                    sizes:
                      additionalProperties:
                        description: The size at which a PodClique comes back.
                        properties:
                          replicas:
                            description: Its size before it was deleted.
                            format: int32
                            type: integer
                          templateReplicas:
                            description: The count in the template that had last been applied to it.
                            format: int32
                            type: integer
                        required:
                        - replicas
                        - templateReplicas
                        type: object
                      description: By name, the PodCliques that were not at the template's size.
                      type: object
                    token:
                      description: The new PodCliques have it in their annotation grove.io/recreated-by.
                      type: string
                  required:
                  - token
                  - reason
                  type: object
                description: By index, the replicas whose PodCliques are being made anew.
                type: object
              replicaRevisions:
                additionalProperties:
                  type: string
                description: During an update, the indices of the replicas that have each revision, as in 0-2,5.
                  A key lists each member's name, template hash and size. A recreated replica comes back with its
                  own revision.
                type: object
              replicas:
                description: The spec.replicas last acted on.
                format: int32
                type: integer
              scheduledReplicas:
                default: 0
                description: Replicas in which every clique has minAvailable pods on nodes.
                format: int32
                type: integer
              selector:
                description: Selects one pod of each replica, for autoscalers.
                type: string
              spareReplicaIndices:
                description: The temporary replicas that rollingUpdate.maxSurge has added.
                items:
                  format: int32
                  type: integer
                type: array
              templateReplicas:
                description: The count in the set's template when it was last applied to this group.
                format: int32
                type: integer
              terminationDueAt:
                description: 'When that is due: failingSince plus the set''s terminationDelay. It waits longer for
                  a replacement that is loading.'
                format: date-time
                type: string
              updateProgress:
                description: The latest update. Absent until the first.
                properties:
                  lastProgressedAt:
                    description: When it last advanced; progressDeadline runs from here.
                    format: date-time
                    type: string
                  podCliqueSetGenerationHash:
                    description: The revision of the set that it moves to.
                    type: string
                  readyReplicaIndicesSelectedToUpdate:
                    description: Deprecated and no longer written.
                    properties:
                      completed:
                        description: The indices already replaced.
                        items:
                          format: int32
                          type: integer
                        type: array
                      current:
                        description: The index being replaced.
                        format: int32
                        type: integer
                    required:
                    - current
                    type: object
                  totalPodCliquesCount:
                    default: 0
                    description: Member PodCliques in all.
                    format: int32
                    type: integer
                  updateEndedAt:
                    description: When it ended. Absent while it runs.
                    format: date-time
                    type: string
                  updateStartedAt:
                    description: When it began.
                    format: date-time
                    type: string
                  updatedPodCliquesCount:
                    default: 0
                    description: Member PodCliques that are up to date.
                    format: int32
                    type: integer
                required:
                - podCliqueSetGenerationHash
                - updateStartedAt
                type: object
              updatedReplicas:
                default: 0
                description: Available replicas of the newest revision.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
