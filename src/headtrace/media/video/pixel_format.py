"""Wrapping a decoder's frames as pictures, without copying them."""

from dataclasses import dataclass
from typing import Any, SupportsFloat

import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Colorspace

from headtrace.arrays import Bytes
from headtrace.media.picture import LUMA_FROM_RGB, Orientation, Picture, Plane
from headtrace.media.video.yuv import BT709_SHARES, rgb_from_yuv

_SUBSAMPLING = {"420": (2, 2), "422": (2, 1), "444": (1, 1), "440": (1, 2), "411": (4, 1)}
_PLANAR = {f"yuv{j}{name}p": steps for name, steps in _SUBSAMPLING.items() for j in ("", "j")}

# The shares of red and blue in luma, by the matrix codes of ITU-T H.273.
_BT709 = (Colorspace.ITU709, *BT709_SHARES)
_BT601 = (Colorspace.ITU601, 0.299, 0.114)
_BT2020 = (Colorspace.BT2020, 0.2627, 0.0593)
_MATRICES = {1: _BT709, 5: _BT601, 6: _BT601, 9: _BT2020, 10: _BT2020}


@dataclass(frozen=True)
class Display:
    """What a player shows of a video. Its first frame settles this for all the others."""

    width_px: int
    height_px: int
    orientation: Orientation
    pixel_aspect: float

    @classmethod
    def of(cls, frame: VideoFrame, pixel_aspect: SupportsFloat | None) -> "Display":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        orientation = Orientation.from_display_matrix(bytes(matrix)) if matrix else Orientation()
        aspect = float(pixel_aspect or 1)
        aspect = aspect if 0.2 <= aspect <= 5 else 1.0
        size = orientation.turned(max(round(frame.width * aspect), 1), frame.height)
        return cls(*size, orientation, aspect)


class Layout:
    """All that frames of one size, pixel format and colour coding have in common."""

    def __init__(self, frame: VideoFrame, display: Display) -> None:
        self._display = display
        # A call that changes its resolution midway is fitted into the first frame, as players do.
        width, height = display.orientation.turned(display.width_px, display.height_px)
        zoom = min(width / (frame.width * display.pixel_aspect), height / frame.height)
        self._shown = (
            min(max(round(frame.width * display.pixel_aspect * zoom), 1), width),
            min(max(round(frame.height * zoom), 1), height),
        )
        luma_from_displayed = display.orientation.stored_from_displayed(
            (display.width_px, display.height_px),
            (frame.width * width / self._shown[0], frame.height * height / self._shown[1]),
        )
        luma_from_displayed[:, 2] -= (np.divide((width, height), self._shown) - 1) * np.divide(
            (frame.width, frame.height), 2
        )

        # Untagged video is taken as players take it: by its size.
        untagged = _BT709 if min(frame.width, frame.height) > 576 else _BT601
        self._colorspace, red, blue = _MATRICES.get(frame.colorspace, untagged)
        name = frame.format.name
        is_full = frame.color_range == ColorRange.JPEG or name.startswith("yuvj")
        self._range = ColorRange.JPEG if is_full else ColorRange.MPEG
        is_yuv = name.startswith(("yuv", "yuyv", "uyvy", "nv", "p0", "p2", "p4"))
        if is_yuv and frame.planes[0].line_size > 0:
            self._format = name if name in _PLANAR else "yuv420p"
            steps = np.array(_PLANAR[self._format])[:, None]
            chroma_from_displayed = (luma_from_displayed + np.array([0, 0, 0.5])) / steps
            chroma_from_displayed[:, 2] -= 0.5
            self._planes = [(0 if is_full else 16, luma_from_displayed)]
            self._planes += [(128, chroma_from_displayed)] * 2
            self._rgb = rgb_from_yuv(red, blue, is_full)
            self._grey = self._rgb[:1, :1].copy()
        else:
            self._format = "rgb24"
            self._planes = [(0, luma_from_displayed)]
            self._rgb, self._grey = np.eye(3, dtype=np.float32) / 255, LUMA_FROM_RGB / 255
        self._is_native = self._format == name

    @staticmethod
    def key(frame: VideoFrame) -> tuple[object, ...]:
        return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range

    def picture(self, frame: VideoFrame) -> Picture:
        """Planar 8-bit YUV, which is nearly all video, is wrapped as it lies in the decoder."""
        if self._format == "rgb24":
            pixels = np.ascontiguousarray(frame.to_ndarray(format="rgb24"), np.uint8)
            planes = [Plane(pixels, frame.width, *self._planes[0])]
        else:
            if not self._is_native:
                frame = frame.reformat(
                    format=self._format, src_color_range=self._range, dst_color_range=self._range
                )
            planes = [
                Plane(_pixels(p), p.width, *rest)
                for p, rest in zip(frame.planes, self._planes, strict=True)
            ]
        display = self._display
        return Picture(display.width_px, display.height_px, tuple(planes), self._rgb, self._grey)

    def rgb(self, frame: VideoFrame) -> Bytes:
        """The whole frame as it is displayed, in an array of its own."""
        coding = {"src_colorspace": self._colorspace, "src_color_range": self._range}
        converted = frame.reformat(
            *self._shown, "rgb24", threads=1, **({} if self._format == "rgb24" else coding)
        )
        shown = self._display.orientation.apply(np.asarray(converted.to_ndarray(), np.uint8))
        spare_y = self._display.height_px - shown.shape[0]
        spare_x = self._display.width_px - shown.shape[1]
        if spare_x or spare_y or converted is frame:
            return np.pad(shown, [(s // 2, s - s // 2) for s in (spare_y, spare_x, 0)])
        return shown


def _pixels(plane: Any) -> Bytes:
    return np.frombuffer(memoryview(plane).toreadonly(), np.uint8).reshape(plane.height, -1, 1)
