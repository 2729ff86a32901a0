"""Keeps the values of an earlier release from running its images under this release's chart."""

import copy

from grovectl.installation import Object

_IMAGES = ("image", "crdInstaller.image", "initContainer.image")
_WAITER = "GROVE_INIT_CONTAINER_IMAGE"


def without_images(values: Object, *, repositories: bool) -> tuple[Object, dict[str, str]]:
    """The values without image tags and, if asked, repositories. And what was dropped, by its `--set` key."""
    kept, dropped = copy.deepcopy(values), {}
    for path in _IMAGES:
        image = value_at(kept, path)
        for key in ("repository", "tag") if repositories else ("tag",):
            if isinstance(image, dict) and image.get(key):
                dropped[f"{path}.{key}"] = str(image.pop(key))
    # The Go chart names the waiter's image in a variable, which would win over our value for it.
    env = value_at(kept, "deployment.env")
    for entry in list(env) if isinstance(env, list) else ():
        image = str(entry.get("value", ""))
        if entry.get("name") == _WAITER and (repositories or _repository(image) != image):
            dropped["initContainer.image.repository"] = image
            kept["deployment"]["env"].remove(entry)
    return kept, dropped


def value_at(values: Object, path: str) -> object:
    found: object = values
    for key in path.split("."):
        found = found.get(key) if isinstance(found, dict) else None
    return found


def images_of(deployment: Object) -> list[str]:
    """Of its containers, the operator's first, and of the waiter that it adds to pods."""
    pod = deployment["spec"]["template"]["spec"]
    containers = [*pod["containers"], *(pod.get("initContainers") or ())]
    images = [container["image"] for container in containers]
    for entry in pod["containers"][0].get("env") or ():
        if entry["name"] == _WAITER and (waiter := entry.get("value")):
            # Without a tag it gets the operator's version, for which the operator's tag stands.
            tag = images[0].removeprefix(_repository(images[0])) if _repository(waiter) == waiter else ""
            images.append(waiter + tag)
    return list(dict.fromkeys(images))


def _repository(image: str) -> str:
    folder, slash, name = image.partition("@")[0].rpartition("/")
    return folder + slash + name.partition(":")[0]
