"""Running the network on the regions of a picture."""

from pathlib import Path

import numpy as np

from headtrace.arrays import Floats
from headtrace.assets.model_file import bundled_path, read_model
from headtrace.faces import Landmarks
from headtrace.geometry.regions import region_from_pixels, scaled
from headtrace.geometry.schemes import IBUG_68, IBUG_68_MIRROR
from headtrace.landmarkers.net import outputs as out
from headtrace.landmarkers.net.decode import judge, place
from headtrace.landmarkers.net.network import FaceNetwork
from headtrace.media.picture import Picture

_HALF_OPEN, _WINK_GAP = (0.25, 0.7), 0.4


class Net:
    name = "net"
    scheme = IBUG_68
    has_pose = True
    is_thread_safe = True

    def __init__(self, path: Path | None = None) -> None:
        model = read_model(path or bundled_path("net"), "net")
        self.model_sha256 = model.sha256()
        self._network = FaceNetwork(model)
        self._mirror_order, self._mirror_signs = _mirror_map()

    def find(self, picture: Picture, regions: Floats, thorough: bool = False) -> Landmarks:
        regions = np.ascontiguousarray(regions, float)
        vectors = np.empty((len(regions), out.COUNT))
        crops, size_px = scaled(regions, out.CROP_MARGIN), self._network.input_px
        images = [picture.crop_grey(crop, size_px) for crop in crops]
        for face, image in enumerate(images):
            vector = self._network(image)
            if thorough:
                mirrored = self._network(image[:, ::-1].copy())
                vector = (vector + mirrored[self._mirror_order] * self._mirror_signs) / 2
            vectors[face] = vector
        rotations, points_px, following = place(vectors, regions)
        shares, errors_deg, openness = judge(vectors, rotations)
        for face, (left, right, _) in enumerate(openness.tolist()):
            if _HALF_OPEN[0] < (left + right) / 2 < _HALF_OPEN[1]:
                eyes = openness[face, :2]
                eyes[:] = self._eyes_apart(images[face], crops[face], points_px[face], eyes)
        return Landmarks(
            self.scheme,
            points_px=points_px[..., :2],
            presence=shares[:, out.PRESENCE],
            regions=following,
            depth_px=points_px[..., 2],
            sight_rotations=rotations,
            error_deg=errors_deg,
            visibility=shares[:, out.VISIBILITY],
            eye_open=openness[:, :2],
            mouth_open=openness[:, 2],
            accessories=shares[:, out.ACCESSORIES],
        )

    def _eyes_apart(self, image: Floats, crop: Floats, points_px: Floats, eyes: Floats) -> Floats:
        """The network reads a wink as two half-closed eyes. With one hidden, it reads the other."""
        size_px = len(image)
        centres = IBUG_68.eye_centres(region_from_pixels(points_px[None, :, :2], crop[None]))[0]
        reach = np.array([0.45 * np.linalg.norm(centres[0] - centres[1]), 0.07])
        alone = np.empty(2)
        for eye, other in enumerate(centres):  # the left eye's turn hides the right
            corners = np.clip((other + 0.5 + [-reach, reach]) * size_px, 0, size_px)
            (left, top), (right, bottom) = np.nan_to_num(corners).astype(int)
            patched = image.copy()
            patched[top:bottom, left:right] = image.mean()
            alone[eye] = self._network(patched)[out.OPENNESS][eye]
        return np.maximum(alone, 0) if abs(alone[0] - alone[1]) > _WINK_GAP else eyes


def _mirror_map() -> tuple[np.ndarray, Floats]:
    """What turns the output for a mirror image into one for the image itself."""
    order, signs = np.arange(out.COUNT), np.ones(out.COUNT)
    signs[out.AXES], signs[out.CENTRE] = (1, -1, -1, -1, 1, 1), (-1, 1)
    signs[out.SHAPE] = np.tile((-1, 1, 1), 68)
    order[out.OPENNESS] = order[out.OPENNESS][[1, 0, 2]]
    order[out.VISIBILITY] = order[out.VISIBILITY][IBUG_68_MIRROR]
    order[out.SHAPE] = order[out.SHAPE].reshape(68, 3)[IBUG_68_MIRROR].ravel()
    return order, signs
