"""The samples' values fit the chart. Neither Argo CD nor Flux runs here."""

from pathlib import Path

import yaml

SAMPLES = Path(__file__).parents[2] / "samples" / "gitops"


def test_nothing_is_rendered_that_the_webhook_changes(render):
    application = yaml.safe_load((SAMPLES / "argocd" / "application.yaml").read_text())
    _, release = yaml.safe_load_all((SAMPLES / "flux" / "release.yaml").read_text())
    values = release["spec"]["values"]
    assert application["spec"]["source"]["helm"]["valuesObject"] == values
    rendered = render(values)
    assert not rendered.all("Secret")
    for configuration in rendered.all("WebhookConfiguration"):
        assert "caBundle" not in configuration["webhooks"][0]["clientConfig"]
    images = [each["image"] for each in rendered.containers.values()]
    images.append(rendered.containers["grove-operator"]["env"][-1]["value"])
    assert "crd-installer" in rendered.containers
    assert all(image.startswith("registry.example.com/") for image in images)
