"""A model in motion."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _deck
from ._errors import Floats, InputError, floats, warn
from ._model import Model
from ._state import BodyState, Contacts, StepReport, body_state, frozen

Function = float | str | ArrayLike | Mapping[str, ArrayLike]
BODY_SHAPES = {
    "position": (3,),
    "rotation": (3, 3),
    "velocity": (3,),
    "angular_velocity": (3,),
    "positions": (None, 3),
    "velocities": (None, 3),
}
JOINT_SHAPES = {"position": (), "velocity": ()}
Changes = Mapping[str, Mapping[str, ArrayLike]]


def changes(given: Changes | None, shapes: Mapping[str, tuple[int | None, ...]]) -> list[dict[str, Any]]:
    """Each `name`, with a value or None for every key of `shapes`."""
    listed = []
    for name, values in (given or {}).items():
        if not isinstance(values, Mapping) or not values.keys() <= shapes.keys():
            raise InputError(f"{name}: must be a dict with some of the keys {', '.join(shapes)}")
        arrays = {key: floats(f"{name}.{key}", value, *shapes[key]).tolist() for key, value in values.items()}
        listed.append({"name": name} | dict.fromkeys(shapes) | arrays)
    return listed


class Simulation:
    """A model in motion, from time zero. It pickles and copies, and then goes on bit for bit.

    Stepping releases the GIL, so simulations run side by side in threads. Each serves one thread at a time.
    Ctrl-C stops it between two sub-steps, and leaves it after its last whole step.
    """

    def __init__(self, model: Model, checkpoint: bytes | None = None) -> None:
        if not isinstance(model, Model):
            raise TypeError(
                f"a simulation needs a Model, not a {type(model).__name__}; use Model.from_deck or from_dict"
            )
        self.model = model
        self._core = _core.Simulation(model._core, checkpoint)

    @classmethod
    def resume(cls, model: Model, checkpoint: bytes) -> "Simulation":
        """Go on from a `checkpoint`, or from the bytes of one that `run` wrote."""
        return cls(model, checkpoint)

    def checkpoint(self) -> bytes:
        """The present state, with the drives and loads that were set."""
        return self._core.checkpoint()

    def step(self) -> StepReport:
        """Take one step, which is one row of the history. One that falls short is reported, and warned of."""
        report = StepReport(**self._core.step())
        if report.warnings:
            warn(report.warnings)
        return report

    def advance_to(self, time: float) -> None:
        """Step until this time is reached.

        A step that falls short is taken and then raises `NumericsError`, unless the model accepts it.
        """
        warn(self._core.advance_to(time))

    def finish(self) -> None:
        """The same up to the end of the model."""
        warn(self._core.advance_to(math.inf))

    @property
    def time(self) -> float:
        """The present one."""
        return self._core.time

    @property
    def is_finished(self) -> bool:
        """Whether the end of the model has been reached. Steps may go on beyond it."""
        return self._core.is_finished

    @property
    def device(self) -> str:
        """The name of the GPU, or "cpu"."""
        return self._core.device

    @property
    def frequencies(self) -> Floats:
        """Those of the latest modal stage, in cycles for each unit of time."""
        return np.array(self._core.spectra[0])

    @property
    def load_factors(self) -> Floats:
        """Those of the latest buckling stage."""
        return np.array(self._core.spectra[1])

    def value(self, column: str) -> float:
        """The present value of a column of the history, such as "energy" or a probe's "tip.z"."""
        return self._core.value(column)

    def values(self) -> dict[str, float]:
        """Those of all columns. `pandas.DataFrame` takes a list of them."""
        return dict(zip(*self._core.row(), strict=True))

    def body(self, name: str) -> BodyState:
        """The present state of a body, with a solid's fields."""
        return body_state(*self._core.body(name))

    def contacts(self) -> Contacts:
        """Those of the last step, with their mean forces."""
        bodies, buffer = self._core.contacts()
        rows = frozen(buffer, -1, 10)
        return Contacts(bodies, rows[:, 0:3], rows[:, 3:6], rows[:, 6:9], rows[:, 9].astype(np.int64))

    def mode_shapes(self, body: str) -> Floats:
        """After a modal or a buckling step: (modes, nodes, 3). A rigid body has its translation and its rotation.

        A checkpoint or a pickle does not hold them, so take them before the next step or copy.
        """
        modes, buffer = self._core.mode_shapes(body)
        if not modes and any(self._core.spectra):
            raise InputError("mode shapes last only until the next step, and no copy has them; take them before that")
        return frozen(buffer, modes, -1 if modes else 0, 3)

    def set_drive(
        self,
        joint: str,
        *,
        position: Function | None = None,
        velocity: Function | None = None,
        force: Function | None = None,
        max_force: float | None = None,
        stiffness: float | None = None,
        damping: float | None = None,
    ) -> None:
        """Replace a joint's drive from now on, with the keys of a deck's `drive`. With none of them, remove it.

        One of `position`, `velocity` and `force` is a number, a formula, or rows of a time and a value.
        """
        command: dict[str, Any] | None = None
        commands: dict[str, Any] = {"position": position, "velocity": velocity, "force": force}
        for kind, given in commands.items():
            if given is None:
                continue
            if command is not None:
                raise InputError(f"{joint}: keep only one of position, velocity and force")
            if isinstance(given, Mapping) and given.keys() == {"table"}:
                given = given["table"]
            if not isinstance(given, float | int | str):
                given = floats(f"{joint}.drive", given, *((None, 2) if np.ndim(given) else ())).tolist()
            command = {kind: given}
        if command is None and [max_force, stiffness, damping] != [None] * 3:
            raise InputError(f"{joint}: a drive needs a position, a velocity or a force")
        self._core.set_drive(joint, command, max_force=max_force, stiffness=stiffness, damping=damping)

    def set_loads(self, loads: Sequence[Mapping[str, Any]]) -> None:
        """Replace all loads from now on. Each is a dict with the keys of a deck's `[[load]]`."""
        self._core.set_loads(self.model._path.with_name("<loads>"), _deck.text({"load": loads}))

    def set_state(self, bodies: Changes | None = None, joints: Changes | None = None) -> None:
        """Give bodies, and then joints, new values, as in `set_state(joints={"hinge": {"position": 0.3}})`.

        A body takes `position`, `rotation`, `velocity` and `angular_velocity`, and the bodies that joints hold to it
        move along. A solid also takes its nodes' `positions` and `velocities`. A joint takes a `position` and a
        `velocity`, and its mechanism moves to fit. The energy that this adds counts as work.
        """
        self._core.set_state(changes(bodies, BODY_SHAPES), changes(joints, JOINT_SHAPES))

    def __repr__(self) -> str:
        return f"<flexcone.Simulation at t = {self.time:g}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).resume, (self.model, self.checkpoint())
