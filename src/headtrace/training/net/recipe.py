"""The settings of a training run, read from TOML."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from headtrace.errors import InputError

MAX_RECIPE_BYTES = 1 << 20
RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Stage:
    steps: int
    learning_rate: float
    renders: int
    """This and the next three are counts in each batch."""
    labelled: int
    unlabelled: int
    twins: int
    """Crops that are shown twice, with different noise, for the consistency loss."""
    pool: tuple[int, int]
    """How many renders there are to draw from at the first step and at the last."""
    blinks: float = 0.0
    """The share of real faces whose eyes are made to close."""
    pairs: int = 0
    """Rendered people in each batch who are shown twice, and must give the same error."""
    frozen_layers: int = 0
    """How many of the student's first layers are frozen. They cost the most time."""
    spoiled: int = 0
    """Crops that are shown again covered, blurred or dark, and must give the same pose."""
    steadiness: float = 1.0
    """A factor on the loss of the twins and the pairs."""

    def __post_init__(self) -> None:
        first, last = self.pool
        counts = self.steps, self.renders, self.labelled, self.unlabelled, self.twins, first, last
        further = self.pairs, self.frozen_layers, self.spoiled
        if not all(type(count) is int and count >= 0 for count in (*counts, *further)):
            raise ValueError("counts must be whole numbers, and not negative")
        if min(self.steps, self.renders - 1, first) < 1 or not 0 < self.learning_rate < 1:
            raise ValueError("a stage needs steps, two renders, a pool and a learning rate")
        if not 0 <= self.blinks <= 1:
            raise ValueError("blinks is a share, from 0 to 1")
        if not 0 <= self.steadiness <= 100:
            raise ValueError("steadiness is a factor from 0 to 100")
        if first > last or max(self.twins, self.spoiled) > self.renders:
            raise ValueError("a pool cannot shrink, nor twins or spoiled crops outnumber renders")


@dataclass(frozen=True)
class Recipe:
    student: Stage
    teacher: Stage | None = None
    """Without a teacher, the student starts from an earlier network, which labels the photos."""
    hold_out_one_in: int = 0
    """Leave out this share of the unlabelled photos, by their names, for testing."""
    compile: bool = False
    """Whether a GPU run is long enough to repay `torch.compile`."""
    mixed_precision: bool = False
    """Use bfloat16 on a processor: faster on one that has it, and far slower on others."""
    start_share: float = 0.0
    """The starting weights' share in the result, which keeps what a short run would forget."""

    def __post_init__(self) -> None:
        if type(self.hold_out_one_in) is not int or self.hold_out_one_in < 0:
            raise ValueError("hold_out_one_in must be a whole number, and not negative")
        if type(self.compile) is not bool or type(self.mixed_precision) is not bool:
            raise ValueError("compile and mixed_precision must be true or false")
        if not 0 <= self.start_share < 1 or (self.start_share and self.teacher):
            raise ValueError("start_share is from 0 to under 1, for a recipe with no teacher")


def read_recipe(name_or_path: str | Path) -> Recipe:
    own = RECIPES / f"{name_or_path}.toml"
    path = own if own.exists() else Path(name_or_path)
    try:
        if path.stat().st_size > MAX_RECIPE_BYTES:
            raise InputError(path, f"a recipe may hold at most {MAX_RECIPE_BYTES >> 20} MB")
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for stage in settings.keys() & {"teacher", "student"}:
            settings[stage] = Stage(**settings[stage])
        return Recipe(**settings)
    except OSError as error:
        names = ", ".join(sorted(file.stem for file in RECIPES.glob("*.toml")))
        raise InputError(path, f"{error.strerror}; the built-in recipes are {names}") from error
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(path, f"not a training recipe: {error}") from error
