"""Grove's admission server.

Its public surface is the command `grove-webhook` and the routes that it serves. Nothing here is meant to be
imported: the defaults and the models that it applies are in `grove_api`.

    POST /webhooks/default-podcliqueset
    POST /webhooks/validate-podcliqueset
    POST /webhooks/validate-clustertopology
    POST /webhooks/check-eviction
    POST /webhooks/authorizer-webhook    (with authorizer.enabled)
    GET  /healthz, /readyz, /metrics
"""

__all__: list[str] = []
