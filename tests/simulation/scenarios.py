"""The seeded scenarios by name."""

from simulation import (
    edited,
    rough,
    test_coherent,
    test_disruptions,
    test_gang_scheduling,
    test_lifecycle,
    test_resilience,
    test_shared_cluster,
    test_unit_revisions,
)

SCENARIOS = {
    "rough": rough.simulate,
    "edits": edited.simulate,
    "lifecycle": test_lifecycle.suffer_anything,
    "harmless": test_lifecycle.suffer_harmless_events,
    "disruptions": test_disruptions.simulate,
    "drain": test_resilience.drain,
    "recovery": test_resilience.churn,
    "paused": test_unit_revisions.suffer_while_paused,
    "coherent": test_coherent.churn,
    "coherent-steps": test_coherent.update_twice,
    "coherent-full": test_coherent.update_without_room,
    "gangs": test_gang_scheduling.churn,
    "shared": test_shared_cluster.simulate,
    "gangs-thieves": test_gang_scheduling.steal,
}
