"""What all models share: the mapping to and from JSON, and the scalar types of Kubernetes' API."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Strict,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel

from grove_api._official import plain
from grove_api.durations import parse_duration
from grove_api.percentages import percent_of

# This key marks the place in a model's schema where one of Kubernetes' own types belongs.
KUBERNETES_TYPE = "x-grove-kubernetes-type"


class Model(BaseModel):
    """A piece of a manifest: snake_case in Python, camelCase in JSON. Unknown fields are kept."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        validate_by_alias=True,
        serialize_by_alias=True,
        extra="allow",
        # Build each model on first use, so that a program pays only for the kinds that it uses.
        defer_build=True,
    )

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any]) -> Self:
        """Read the JSON form. Raises pydantic's ValidationError, a ValueError, with each field's path."""
        return cls.model_validate(manifest, by_name=False)

    def to_manifest(self) -> dict[str, Any]:
        """Return the JSON form, with only the fields that were given or changed. It shares nothing with `self`.

        Defaults are left out so that applying it does not claim fields that the caller never set.
        """
        manifest = {}
        unknown = self.model_extra or {}
        # pydantic counts an unknown key that is spelt like an attribute as setting that attribute.
        given = self.model_fields_set - unknown.keys()
        for name, field in type(self).model_fields.items():
            value = _to_json(getattr(self, name))
            changed = bool(value) if field.default_factory else value != field.default
            if value is not None and (changed or name in given):
                manifest[field.serialization_alias or name] = value
        return manifest | _to_json(unknown)  # type: ignore[no-any-return]

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        # The API server also reads null as absent, and Go clients send null for an empty list.
        if isinstance(data, dict) and None in data.values():
            known = {key for name in cls.model_fields for key in (name, to_camel(name))}
            return {key: value for key, value in data.items() if value is not None or key not in known}
        return data


def _to_json(value: Any) -> Any:
    if isinstance(value, Model):
        return value.to_manifest()
    if isinstance(value, dict):
        return {key: _to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json(item) for item in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return value if value is None or isinstance(value, str | int) else plain(value)


def kubernetes_type(name: str) -> WithJsonSchema:
    """Return an annotation for plain JSON that has the schema of Kubernetes' type `name` in a CRD."""
    return WithJsonSchema({KUBERNETES_TYPE: name})


def no_schema_default(schema: dict[str, Any]) -> None:
    """Remove a field's default from the CRD, so that the API server does not store it. For
    `json_schema_extra`.
    """
    del schema["default"]


def _check_duration(text: str) -> str:
    parse_duration(text)
    return text


def _check_count_or_percentage(value: Any) -> Any:
    if not (type(value) is int and -(2**31) <= value < 2**31) and percent_of(value) is None:
        raise ValueError("must be a whole number without quotes, or a percentage such as 25%")
    return value


CountOrPercentage = Annotated[
    int | str, BeforeValidator(_check_count_or_percentage), kubernetes_type("util.intstr.IntOrString")
]
Boolean = Annotated[bool, Strict()]
Duration = Annotated[str, AfterValidator(_check_duration)]
Int32 = Annotated[
    int, Strict(), Field(ge=-(2**31), lt=2**31), WithJsonSchema({"type": "integer", "format": "int32"})
]
Int64 = Annotated[
    int, Strict(), Field(ge=-(2**63), lt=2**63), WithJsonSchema({"type": "integer", "format": "int64"})
]
