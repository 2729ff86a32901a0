"""Most refusals also say `is forbidden`, so the more telling phrase has to win."""

import pytest

from grove_api.refusals import remedy_for


@pytest.mark.parametrize(
    ("cause", "remedy"),
    [
        ("exceeded quota: gpus", "raise the ResourceQuota"),
        (
            "cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion",
            "wait,",
        ),
        ("maximum cpu usage per Pod is 1", "change the template"),
    ],
)
def test_a_refusal_gets_the_remedy_for_its_cause(cause, remedy):
    assert remedy_for(f'pods "app-0" is forbidden: {cause}').startswith(remedy)
