# Teaches Argo CD the health of a PodCliqueSet. Merge it into the ConfigMap that is there:
#   kubectl patch configmap argocd-cm -n argocd --patch-file health.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.grove.io_PodCliqueSet: |
    local status = obj.status or {}
    local available, update = {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      -- A verdict on an earlier spec says nothing about the edit that may have mended it.
      if (condition.observedGeneration or obj.metadata.generation) == obj.metadata.generation then
        if condition.type == "Available" then available = condition end
        if condition.type == "UpdateInProgress" then update = condition end
      end
    end
    if available.reason == "InvalidSpec" then
      return {status = "Degraded", message = available.message}
    elseif update.reason == "ProgressDeadlineExceeded" then
      return {status = "Degraded", message = update.message}
    elseif update.reason == "Paused" then
      return {status = "Suspended", message = update.message}
    elseif update.status == "True" then
      return {status = "Progressing", message = update.message}
    elseif available.status == "True" and status.observedGeneration == obj.metadata.generation then
      return {status = "Healthy", message = available.message}
    end
    return {status = "Progressing", message = available.message or "Waiting for the operator"}
