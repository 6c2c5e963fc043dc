"""A whole training run: a teacher if the recipe has one, then the student, then its model file."""

import copy
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from headtrace.assets.model_file import bundled_path
from headtrace.errors import UsageError
from headtrace.progress import OnProgress, Progress
from headtrace.synth.heads import DEFAULT_HEAD, load_head
from headtrace.training.net.crops import Buffer
from headtrace.training.net.data import faces
from headtrace.training.net.data.examples import Examples
from headtrace.training.net.data.faces import RealFaces, digests, fingerprint
from headtrace.training.net.data.renders import SHARD_SIZE, Renders
from headtrace.training.net.heads import set_mean_shape
from headtrace.training.net.labels import Labels
from headtrace.training.net.networks import Student, Teacher
from headtrace.training.net.recipe import Recipe, Stage
from headtrace.training.net.trainer import FaceTrainer, Source, label_and_align
from headtrace.training.nn.networks import Network

_USES_PER_PAIR = 10
_MIN_PRESENCE = 0.2  # the detector, which chose the crops, is sometimes wrong


@dataclass
class Run:
    recipe: Recipe
    data: Sequence[Path]
    """Labelled sets, and folders of plain photos."""
    ict: Path | None
    backgrounds: Path | None
    start: Path | None
    """DINOv2-small's weights for a recipe with a teacher; else a network, by default our own."""
    work: Path
    seed: int
    device: torch.device
    jobs: int
    on_progress: OnProgress

    def train(self, output: Path) -> dict[str, int]:
        recipe = self.recipe
        torch.set_float32_matmul_precision("high")
        torch.backends.cudnn.benchmark = True
        torch.manual_seed(self.seed)
        student, teacher, start = self._initial_networks()
        renders = Renders.within(self.work, self.ict, self.backgrounds, self.seed)
        self.on_progress(Progress(None, "finding faces"))
        real = faces.load_real_faces(self.data, recipe.hold_out_one_in, self.work, self.jobs)

        stages = [stage for stage in (recipe.teacher, recipe.student) if stage]
        pair_count = max(stage.pairs * stage.steps for stage in stages) // _USES_PER_PAIR
        self._pairs = Buffer.of(
            renders.pairs(pair_count + any(s.pairs for s in stages), self.jobs), self.device
        )
        render_count = max(stage.pool[1] for stage in stages)
        self._renders = Buffer(render_count + SHARD_SIZE, self.device)
        with closing(renders.shards(render_count, self.jobs)) as self._shards:
            outputs = [asdict(head) for head in student.readout.heads]
            name = fingerprint(renders.folder.name, real.fingerprint, start, outputs)
            if recipe.teacher:
                name = fingerprint(name, asdict(recipe.teacher))
                teacher = self._train_teacher(teacher, recipe.teacher, real, f"teacher-{name}")
            name = fingerprint(name, asdict(recipe.student))
            self._train_student(student, teacher, real, f"student-{name}")
        counts = {
            "labelled": len(real.labelled),
            "photos": len(real.photos),
            "renders": render_count,
        }
        student.export(output, "net", {"recipe": asdict(recipe), "seed": self.seed, **counts})
        return counts

    def _initial_networks(self) -> tuple[Student, Network, list[str]]:
        start = self.start
        if self.recipe.teacher is None:
            start = start or bundled_path("net")
            return Student.read(start), Student.read(start, as_teacher=True), digests([start])
        student, teacher, head = Student(), Teacher(), load_head(DEFAULT_HEAD)
        if start is None:
            raise UsageError("a recipe with a teacher needs DINOv2-small's weights to start from")
        teacher.load_dinov2(start)
        for network in (student, teacher):
            set_mean_shape(network.readout, head.mean_mm[head.landmark_vertices])
        return student, teacher, digests([start])

    def _train_teacher(self, teacher: Network, stage: Stage, real: RealFaces, name: str) -> Network:
        """It learns from renders, from FaceMesh near the front, and from its moving average."""
        frontal = real.photos[np.isfinite(real.photos.rotation[:, 0, 0])]
        sources = self._sources(stage, Examples.concatenate([real.labelled, frontal]), real.photos)
        average = copy.deepcopy(teacher)
        self._fit(teacher, average, stage, sources, name, mean_teacher=True)
        return average

    def _train_student(
        self, student: Student, teacher: Network, real: RealFaces, name: str
    ) -> None:
        stage = self.recipe.student
        student.layers[: stage.frozen_layers].requires_grad_(False)
        labelled, _ = self._aligned(teacher, real.labelled)
        photos, predicted = self._aligned(teacher, real.photos)
        is_face = predicted.presence > _MIN_PRESENCE
        sources = self._sources(stage, labelled, photos[is_face.cpu().numpy()])
        if is_face.any() and stage.unlabelled:
            sources[-1].buffer.find_neighbours(predicted.rotation[is_face])
        start = copy.deepcopy(student.state_dict())
        self._fit(student, teacher, stage, sources, name)
        for key, values in student.state_dict().items():
            if values.is_floating_point():
                values.copy_(start[key].to(self.device).lerp(values, 1 - self.recipe.start_share))

    def _aligned(self, teacher: Network, examples: Examples) -> tuple[Examples, Labels]:
        """The examples with the regions that tracking would give them, and the teacher's labels."""
        buffer = Buffer.of(examples, self.device)
        predicted = label_and_align(teacher.to(self.device), buffer)
        return replace(examples, regions=buffer.regions.cpu().numpy()), predicted

    def _sources(self, stage: Stage, labelled: Examples, photos: Examples) -> list[Source]:
        blank = Examples.blank(1)
        unlabelled = replace(photos, rotation=photos.rotation * blank.rotation)
        unlabelled = replace(unlabelled, points=photos.points * blank.points)
        wanted = ((labelled, stage.labelled), (unlabelled, stage.unlabelled))
        return [Source(Buffer.of(e, self.device), count) for e, count in wanted if len(e) and count]

    def _fit(
        self,
        network: Network,
        teacher: Network,
        stage: Stage,
        sources: list[Source],
        name: str,
        mean_teacher: bool = False,
    ) -> None:
        for each in (network, teacher):
            each.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            each.mixed_precision = self.recipe.mixed_precision
            if self.recipe.compile and self.device.type == "cuda":
                each.compile_features()
        pairs = self._pairs if stage.pairs else None
        trainer = FaceTrainer(network, teacher, stage, self._renders, sources, pairs, mean_teacher)

        def before_step(step: int) -> None:
            first, last = stage.pool
            wanted = first + (last - first) * step // max(stage.steps - 1, 1)
            while len(self._renders) < wanted:
                note = f"rendering, {len(self._renders):,} of {wanted:,}"
                self.on_progress(Progress(step / stage.steps, note))
                self._renders.add(next(self._shards))
            self._renders.draw_from_first(wanted)
            if mean_teacher:  # its pseudo-labels are phased in over the second quarter
                done = (step + 0.5) / stage.steps
                trainer.pseudo_label_share.fill_(min(max(4 * done - 1, 0), 1))
            self.on_progress(Progress(step / stage.steps, name.partition("-")[0]))

        checkpoint = self.work / f"{name}.pt"
        trainer.fit(stage.steps, stage.learning_rate, checkpoint, self.seed, before_step)
