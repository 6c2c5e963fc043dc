"""Opening a video file safely, for its frames or for its sound."""

import os
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from headtrace.errors import InputError
from headtrace.files import AnyPath, check_input

MAX_FRAME_PIXELS = 8192 * 8192

# Only formats that hold their own frames: a playlist or a script would make FFmpeg open other
# files or addresses. The sound formats are here so that they get the right message.
_CONTAINERS = (
    "mov,matroska,avi,asf,mpegts,mpeg,flv,ogg,mxf,dv,nut,rm,wtv,dhav,cine,gif,ivf,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,mjpeg,jpeg_pipe,mpjpeg,wav,mp3,flac,aac"
)
# Before version 19, which needs Python 3.12, PyAV fails on a title that is not UTF-8 unless told.
_IS_STRICT_ON_TAGS = int(av.__version__.split(".")[0]) < 19
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if _IS_STRICT_ON_TAGS else {}


def open_container(path: AnyPath) -> InputContainer:
    check_input(path)
    options = {
        "protocol_whitelist": "file",
        "format_whitelist": _CONTAINERS,
        "max_pixels": str(MAX_FRAME_PIXELS),
    }
    try:
        # Without the prefix, a name such as `concat:a.mp4` would be read as a protocol.
        return av.open(f"file:{os.fspath(path)}", options=options, **_LENIENT_TAGS)
    except av.FFmpegError as error:
        with Path(path).open("rb") as file:
            head = file.read(16)
        if head[4:8] == b"ftyp":
            cause = "the video is cut off or damaged: its index is missing, so no frame can be read"
        elif head.startswith((b"#EXTM3U", b"ffconcat")):
            cause = "is a playlist, which is not followed; give the video files themselves"
        else:
            cause = "is not a video in a known format"
        raise InputError(path, cause) from error
