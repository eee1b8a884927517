"""All that a plan can ask. `Question[T]` is answered with a T, or with a Refusal.

Two questions that are equal are asked once in a reconcile, and then share the answer.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NewType, TypeVar, cast

from baton.api import limits
from baton.api.base import Json
from baton.api.effort import Allowance
from baton.api.objects import compact
from baton.api.pods import Event
from baton.api.remote_ref import RemoteRef
from baton.api.resolver_settings import TektonInstall
from baton.api.resources import Resource
from baton.engine.refusals import Code, Refusal

T = TypeVar("T")
CheckedAnswer = NewType("CheckedAnswer", object)
"""An answer that has the type which its question promises. Only a question makes one, so mypy checks every answerer."""


class Question(Generic[T]):
    """Something that a plan asks of the world, and that is answered with a T."""

    def answered(self, answer: T) -> CheckedAnswer:
        """Return the answer unchanged, marked as being of this question's type."""
        return cast(CheckedAnswer, answer)

    def as_listed(self) -> AnyQuestion:
        """Return the question itself, typed so that mypy can tell whether a `match` on it covers every class."""
        return cast(AnyQuestion, self)


@dataclass(frozen=True)
class Get(Question[Resource | None]):
    """An object as the API server has it now, or None if there is none."""

    kind: str
    namespace: str
    name: str
    after: str = ""
    """A resourceVersion that the asker has seen. An answer from before it saw that is not reused."""


@dataclass(frozen=True)
class Created:
    item: Resource
    """The object that now has the name."""
    is_new: bool
    """False if the name was already taken."""
    manifest: Json
    """What was asked for. Admission may have stored something else."""


@dataclass(frozen=True)
class Create(Question[Created]):
    """Create an object, unless its name is taken."""

    kind: str
    namespace: str
    name: str
    inputs: str = ""
    """Tells apart two manifests that want one name."""
    manifest: Json = field(default_factory=dict, compare=False)

    @classmethod
    def from_manifest(cls, manifest: Json, inputs: str = "") -> Create:
        metadata = manifest["metadata"]
        return cls(manifest["kind"], metadata["namespace"], metadata["name"], inputs, manifest)


@dataclass(frozen=True)
class RestoreMetadata(Question[Resource]):
    """Patch an object's metadata. The answer is the object as admission then left it."""

    kind: str
    namespace: str
    name: str
    uid: str
    metadata: Json = field(compare=False)

    @property
    def body(self) -> Json:
        return {"metadata": self.metadata | {"uid": self.uid}}


@dataclass(frozen=True)
class Runner:
    """Where a pod gets the step runner: from a ConfigMap, or else from an image."""

    architecture: str = ""
    """Empty if it is not known."""
    config_map: str = ""
    image: str = ""


@dataclass(frozen=True)
class FindRunner(Question[Runner]):
    namespace: str
    architecture: str
    """The one that the pod asks for, if it does."""
    pod_template: Json = field(default_factory=dict, hash=False)
    """It says which nodes the pod can run on."""


@dataclass(frozen=True)
class HasNativeSidecars(Question[bool]):
    """Whether the cluster's Kubernetes knows init containers that keep running."""


@dataclass(frozen=True)
class Entrypoint:
    image: str
    """Pinned by digest, where that is known."""
    entrypoint: tuple[str, ...] = ()
    cmd: tuple[str, ...] = ()


@dataclass(frozen=True)
class FindEntrypoint(Question[Entrypoint]):
    namespace: str
    image: str
    architecture: str
    pull_secrets: tuple[str, ...]


@dataclass(frozen=True)
class ListLimitRanges(Question[list[Resource]]):
    namespace: str


@dataclass(frozen=True)
class PriorityClass:
    name: str
    value: int
    is_default: bool = False


@dataclass(frozen=True)
class ListPriorityClasses(Question[list[PriorityClass]]):
    """All that the cluster has."""


@dataclass(frozen=True)
class HasLivePods(Question[bool]):
    """Whether any task of a namespace has a pod that has not ended, as far as the cache knows."""

    namespace: str


@dataclass(frozen=True)
class ListEvents(Question[list[Event]]):
    namespace: str
    uid: str
    """Of the object that they are about."""


@dataclass(frozen=True)
class ListLabelled(Question[list[Resource]]):
    """The objects that have a label, as the API server has them now."""

    kind: str
    namespace: str
    label: str
    value: str
    after: str = ""
    """The asker's own resourceVersion. A list of the asker's kind may then be from any moment since that version."""


@dataclass(frozen=True)
class ListWithLabel(Question[list[Resource]]):
    """The objects that have a label with any value, as the API server has them now. Ended pods may be left out."""

    kind: str
    namespace: str
    label: str
    after: str = ""
    """As in `Get`."""


@dataclass(frozen=True)
class WhyUnserved(Question[str]):
    """Why objects of a kind cannot be followed here, for people. Empty if they can."""

    kind: str
    namespace: str


@dataclass(frozen=True)
class VouchesForAnswers(Question[bool]):
    """Whether the API server refuses an answer to an Approval that is given in another's name."""

    namespace: str
    labels: Json = field(compare=False)
    """The run's, in case admission asks for them."""
    since: float | None = None
    """A time at which the admission policy that refuses it must have existed already."""


@dataclass(frozen=True)
class ReadLog(Question[str]):
    """The last lines of a container's log. A pod that has gone has none."""

    namespace: str
    pod: str
    container: str
    lines: int


@dataclass(frozen=True)
class VerificationPolicy:
    name: str
    patterns: tuple[str, ...]
    enforces: bool


@dataclass(frozen=True)
class Verification:
    policies: tuple[VerificationPolicy, ...] = ()
    needs_a_policy: bool = False
    """Whether Tekton refuses a definition that no policy covers."""


@dataclass(frozen=True)
class ReadVerification(Question[Verification]):
    """What Tekton's trusted resources ask of a namespace. Only the operator is asked this."""

    namespace: str
    tekton: TektonInstall


@dataclass(frozen=True)
class Source:
    """Where a definition came from."""

    uri: str
    digest: str
    """ALGORITHM:HEX."""
    entry_point: str = ""

    def ref_source(self) -> Json:
        """Return the source as `status.provenance.refSource` has it."""
        algorithm, _, value = self.digest.partition(":")
        return compact({"uri": self.uri, "digest": {algorithm: value}, "entryPoint": self.entry_point})


@dataclass(frozen=True)
class Resolved:
    """A remote definition. It is kept compressed, since a run holds it for as long as its slowest lookup takes."""

    deflated: bytes
    size: int
    """The bytes of the document."""
    source: Source

    @classmethod
    def from_document(cls, document: bytes, source: Source) -> Resolved:
        return cls(zlib.compress(document), len(document), source)

    @property
    def document(self) -> bytes:
        """The definition, as JSON."""
        return zlib.decompress(self.deflated, bufsize=self.size)


@dataclass(frozen=True)
class RemoteQuestion(Question[T]):
    """A question for the server that a reference names. The answer may be `Pending`."""

    namespace: str
    service_account: str
    """The one that the run names, if it does."""
    ref: RemoteRef
    answer_type: ClassVar[type]

    def looked_up(self, answer: Resolved | str) -> CheckedAnswer:
        """Return the answer unchanged, once its type is checked. Both kinds of answer come through the same caches."""
        if not isinstance(answer, self.answer_type):
            raise TypeError(f"{type(self).__name__} was answered with a {type(answer).__name__}")
        return cast(CheckedAnswer, answer)


class PinReference(RemoteQuestion[str]):
    """The commit, digest or version that a reference's branch, tag or range means now."""

    answer_type = str


class FetchDefinition(RemoteQuestion[Resolved]):
    """What a reference names, once it is pinned."""

    answer_type = Resolved


@dataclass(frozen=True)
class Computed(Generic[T]):
    """What a job returned, or what it raised."""

    value: T | None = None
    error: Exception | None = None

    def result(self) -> T:
        """Return the job's value, or raise what it raised."""
        if self.error:
            raise self.error
        return cast(T, self.value)


@dataclass(frozen=True)
class Compute(Question[Computed[T]]):
    """The outcome of a costly call to a pure function. The operator has a worker process make it, so it is pickled."""

    namespace: str
    what: str
    """The job, for people: "checking the Pipeline"."""
    inputs: object = field(hash=False)
    """Tells apart two jobs with one description."""
    function: Callable[..., T] = field(compare=False)
    args: tuple[Any, ...] = field(compare=False)

    @property
    def out_of_time(self) -> str:
        """The message for a job that is stopped for its CPU time."""
        raise NotImplementedError

    def carry_out(self) -> Computed[T]:
        """Make the call in this process, whatever it costs."""
        try:
            with Allowance(math.inf).enforced():
                return Computed(self.function(*self.args))
        except Exception as error:
            return Computed(error=error)


class CheckInput(Compute[T]):
    """What an object or a fetched file holds, or its faults. Each such job has CPU time of its own."""

    @property
    def out_of_time(self) -> str:
        return f"{self.what} takes more than the limit of {limits.CHECK_CPU} s of CPU"


class EvaluateGuards(Compute[T]):
    """What the guards of one task or step decide. All such jobs of a run share one allowance of CPU time."""

    @property
    def out_of_time(self) -> str:
        return f"with {self.what}, the run's guards take more than the limit of {limits.GUARD_CPU} s of CPU"


ReadQuestion = Get | PinReference | FetchDefinition | CheckInput[Any] | EvaluateGuards[Any]
"""The questions that it takes to read and check definitions."""
RunningQuestion = (
    Create
    | RestoreMetadata
    | FindRunner
    | HasNativeSidecars
    | FindEntrypoint
    | ListLimitRanges
    | ListPriorityClasses
    | HasLivePods
    | ListEvents
    | ListLabelled
    | ListWithLabel
    | WhyUnserved
    | VouchesForAnswers
    | ReadLog
    | ReadVerification
)
"""The questions that only what carries out a run can answer."""
AnyQuestion = ReadQuestion | RunningQuestion


def reading_only(
    get: Callable[[Get], Resource | None], look_up: Callable[[RemoteQuestion[Any]], Resolved | str] | None = None
) -> Callable[[Question[Any]], CheckedAnswer]:
    """Return the answerer for what reads definitions and runs nothing, such as a check. It refuses all else."""

    def answer(asked: Question[Any]) -> CheckedAnswer:
        question = asked.as_listed()
        if isinstance(question, Get):
            return question.answered(get(question))
        if isinstance(question, Compute):
            return question.answered(question.carry_out())
        if isinstance(question, RunningQuestion) or not look_up:
            raise Refusal("it is not asked here", Code.UNAVAILABLE)
        return question.looked_up(look_up(question))

    return answer
