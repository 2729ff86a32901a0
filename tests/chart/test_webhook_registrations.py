"""The chart registers the webhooks and the admission policy as the sandbox does, where admission is tested."""

from grovectl.sandbox import install


class Recorder(list):
    def apply(self, collection, manifest):
        self.append(manifest)

    def has(self, path):
        return False


def test_they_are_the_sandboxs(render, everything, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("authorizer: {enabled: true}")
    install.apply_webhooks(expected := Recorder(), "")
    install.converge_authorizer(expected, "", config)
    rendered = render(everything)
    kinds = "WebhookConfiguration", "AdmissionPolicy", "AdmissionPolicyBinding"
    names = [each["metadata"]["name"] for kind in kinds for each in rendered.all(kind)]
    assert sum("budget-watch" not in name for name in names) == len(expected)
    for manifest in expected:
        ours = rendered.one(manifest["kind"], manifest["metadata"]["name"])
        for each in ours.get("webhooks", ()):
            each["clientConfig"]["url"] = each["clientConfig"].pop("service")["path"]
        assert ours | {"metadata": manifest["metadata"]} == manifest
