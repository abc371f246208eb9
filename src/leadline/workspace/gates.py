"""Gates on the catalog's differences. One that has failed stays failed until mended or accepted."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from leadline.model.access import EVERY_SOURCE, ForbiddenError, Level
from leadline.model.checks import Outcome
from leadline.model.encoding import decoded, encoded
from leadline.model.errors import CatalogError, NotFoundError
from leadline.model.versions import COUNT_SHIFT, NULL_SHIFT, DifferenceKind, VersionComparison
from leadline.workspace.history import History
from leadline.workspace.outcomes import junit, post
from leadline.workspace.policy import UserContext
from leadline.workspace.resources import PathLike

_RECORD = "difference gates"
_ANY = "any"


@dataclass
class _State:
    """A gate is a kind of difference at one threshold, so that a laxer one clears no other."""

    accepted: int | None = None
    baselines: dict[str, int] = field(default_factory=dict)
    """For each gate, the version at which it last passed."""
    failing: set[str] = field(default_factory=set)


class Gates:
    """Fails a pipeline for differences between versions.

    >>> workspace.gates.compare(["schema"]).failing[0].text
    'The dataset was added'
    >>> _ = workspace.gates.accept()
    >>> workspace.gates.compare(["schema"]).failing
    ()
    """

    def __init__(self, context: UserContext) -> None:
        self._context, self._catalog = context, context.resources.catalog

    def compare(
        self,
        fail_on: Sequence[str] = (),
        old: int | None = None,
        new: int | None = None,
        *,
        null_shift: float = NULL_SHIFT,
        count_shift: float = COUNT_SHIFT,
    ) -> VersionComparison:
        """As `history.diff`. Unless versions are named, each kind in `fail_on` is compared with
        the version at which it last passed or was accepted."""
        gated, history = _kinds(fail_on), History(self._context)
        shifts = {DifferenceKind.NULLS: null_shift, DifferenceKind.COUNTS: count_shift}
        gates = {kind: f"{kind} {shifts[kind]:g}" if kind in shifts else kind for kind in gated}
        is_standing = bool(gated) and old is None and new is None
        if is_standing:
            self._require_all_sources()
        state = self._state() if is_standing else _State()
        start = history.before_last_scan() if old is None else old
        end = self._catalog.latest_version() if new is None else new
        unseen = start if state.accepted is None else state.accepted
        since: dict[int, list[DifferenceKind]] = defaultdict(list)
        for kind in DifferenceKind:
            since[state.baselines.get(gates[kind], unseen) if kind in gates else start].append(kind)
        found = [
            each
            for version, kinds in since.items()
            for each in history.diff(version, end, null_shift=null_shift, count_shift=count_shift)
            if each.kind in kinds
        ]
        baselines = {kind: version for version, kinds in since.items() for kind in kinds}
        result = VersionComparison(
            baselines, end, null_shift, count_shift, tuple(found), tuple(gated)
        )
        if is_standing:
            failed = {each.kind for each in result.failing}
            state.baselines |= {g: baselines[k] if k in failed else end for k, g in gates.items()}
            state.failing = state.failing - {*gates.values()} | {gates[kind] for kind in failed}
            with suppress(CatalogError):  # Who may only read the catalog still gets the answer.
                self._catalog.remember(_RECORD, encoded(state))
            post(self._context.resources.settings, "diff", _outcomes(result))
        return result

    def failing(self) -> dict[DifferenceKind, int]:
        """The gates that failed when they last ran, with the version that each compares with."""
        if not self._context.policy().sees_everything:
            return {}
        state = self._state()
        return {DifferenceKind(g.split()[0]): state.baselines[g] for g in sorted(state.failing)}

    def accept(self) -> int:
        """Makes the latest version the one that all gates compare with, and returns it."""
        self._require_all_sources()
        version = self._catalog.latest_version()
        self._catalog.remember(_RECORD, encoded(_State(version)))
        return version

    def as_junit(self, comparison: VersionComparison, output: PathLike | None = None) -> bytes:
        """JUnit XML, with no data values. The owner may have it written to `output`."""
        return junit(self._context.policy(), _outcomes(comparison), output)

    def _state(self) -> _State:
        return decoded(self._catalog.recall(_RECORD) or "{}", _State)

    def _require_all_sources(self) -> None:
        policy = self._context.policy()
        names = (EVERY_SOURCE, *policy.sources)
        if not (policy.sees_everything and all(policy.reaches(n, Level.FULL) for n in names)):
            raise ForbiddenError("A gate is about all sources, and needs the full level on them.")


def _kinds(names: Sequence[str]) -> list[DifferenceKind]:
    known = (_ANY, *map(str, DifferenceKind))
    for name in set(names) - set(known):
        raise NotFoundError.among("kind of difference", name, known)
    return [kind for kind in DifferenceKind if _ANY in names or kind in names]


def _outcomes(comparison: VersionComparison) -> list[Outcome]:
    failed = [
        Outcome(d.dataset, " ".join((f"{d.dataset}: {d.kind}", *d.columns)), False, d.text)
        for d in comparison.failing
    ]
    kinds = {each.kind for each in comparison.failing}
    passed = (kind for kind in comparison.gated if kind not in kinds)
    return [*failed, *(Outcome("all datasets", kind.value, True) for kind in passed)]
