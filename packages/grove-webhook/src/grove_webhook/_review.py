"""The AdmissionReview protocol: what the API server asks, and how a verdict goes back to it."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

Manifest = dict[str, Any]

_MOST_PROBLEMS = 10


class Kind(BaseModel):
    group: str = ""
    version: str
    kind: str


class User(BaseModel):
    username: str = ""
    uid: str = ""
    groups: list[str] | None = None
    extra: dict[str, list[str] | None] | None = None


class Options(BaseModel):
    field_manager: str = Field("", alias="fieldManager")


class Request(BaseModel):
    """The fields of an admission request that the webhook reads."""

    uid: str = Field(min_length=1)
    kind: Kind
    request_kind: Kind | None = Field(None, alias="requestKind")
    operation: Literal["CREATE", "UPDATE", "DELETE", "CONNECT"]
    subresource: str = Field("", alias="subResource")
    user: User = Field(default_factory=User, alias="userInfo")
    options: Options | None = None
    namespace: str = ""
    name: str = ""
    submitted: Manifest | None = Field(None, alias="object")
    stored: Manifest | None = Field(None, alias="oldObject")

    @model_validator(mode="after")
    def _has_its_objects(self) -> Self:
        if self.operation in ("CREATE", "UPDATE") and self.submitted is None:
            raise ValueError(f"object is required for {self.operation}")
        if self.operation == "UPDATE" and self.stored is None:
            raise ValueError("oldObject is required for UPDATE")
        # The rules tell the operation by which objects are present, so drop any that it should not have.
        if self.operation == "CREATE":
            self.stored = None
        elif self.operation != "UPDATE":
            self.submitted = None
        return self

    @property
    def version(self) -> str:
        """The version that the client used. `kind` has the one that the webhook is registered for."""
        return (self.request_kind or self.kind).version

    @property
    def keeps_spec(self) -> bool:
        """Whether this is an update of metadata alone, such as the removal of a finalizer."""
        if self.operation != "UPDATE" or self.submitted is None or self.stored is None:
            return False
        return self.submitted.get("spec") == self.stored.get("spec")


class Review(BaseModel):
    api_version: Literal["admission.k8s.io/v1"] = Field(alias="apiVersion")
    kind: Literal["AdmissionReview"]
    request: Request


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """A request is allowed unless it has a `refusal`. Warnings reach the client either way."""

    refusal: str | None = None
    code: HTTPStatus = HTTPStatus.FORBIDDEN
    patch: Sequence[dict[str, Any]] = ()
    warnings: Sequence[str] = ()


def answer(request: Request, verdict: Verdict) -> bytes:
    """Return the AdmissionReview that answers `request`, as JSON."""
    response: dict[str, Any] = {"uid": request.uid, "allowed": verdict.refusal is None}
    if verdict.refusal is not None:
        reason = verdict.code.phrase.replace(" ", "")
        response["status"] = {"code": verdict.code.value, "reason": reason, "message": verdict.refusal}
    elif verdict.patch:
        response["patchType"] = "JSONPatch"
        response["patch"] = base64.b64encode(json.dumps(verdict.patch).encode()).decode()
    if verdict.warnings:
        response["warnings"] = verdict.warnings
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
    return json.dumps(review).encode()


def first_problems(error: ValidationError, *parent: str) -> str:
    """Describe what is wrong with a review, or with its part at `parent`. Values may be secrets, so are left
    out.
    """
    problems = []
    for detail in error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]:
        path = ".".join(map(str, (*parent, *detail["loc"])))
        # pydantic's own message would name our class.
        text = "Input should be an object" if detail["type"] == "model_type" else detail["msg"]
        problems.append(f"{path}: {text.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(problems)
