"""Save movies of the canvas."""

import os
import subprocess
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import imageio_ffmpeg
import numpy as np
from scipy.spatial.transform import Rotation

from relocus.core.base.errors import InputError
from relocus.core.store.atomic import replacing
from relocus.scene import camera
from relocus.scene.pictures import snapshot

if TYPE_CHECKING:
    from relocus.scene.view import View

Movie = Literal["turntable", "morph", "course"]
MOVIE_WIDTH = 1280
SECONDS = 6.0
_FRAME_RATE = 30


def ffmpeg() -> str:
    # Otherwise it is sought through a fork, whose hooks can hang once a .hic file has been read.
    os.environ["IMAGEIO_FFMPEG_NO_PREVENT_SIGINT"] = "1"
    return imageio_ffmpeg.get_ffmpeg_exe()


def filming(view: Any, path: Path, kind: Movie, seconds: float, width: int) -> Generator[float]:
    """Write an MP4, giving the share done after each frame. Closing it early writes nothing."""
    if kind not in get_args(Movie) or seconds <= 0:
        raise InputError(f"A movie is a {' or a '.join(get_args(Movie))}, of over 0 seconds.")
    viewer = view.viewer
    count = max(2, round(seconds * _FRAME_RATE))
    rows, columns = (
        np.array(snapshot(view.overlays, width).shape[:2]) // 2 * 2
    )  # H.264 needs even sides
    shares = np.arange(count) / count
    poses = _turntable(view, shares) if kind == "turntable" else _morph(view, shares, kind)
    with replacing(path) as temporary, closing(poses):
        command = [
            *(ffmpeg(), "-loglevel", "quiet", "-f", "rawvideo"),
            *("-pix_fmt", "rgb24", "-s", f"{columns}x{rows}", "-r", str(_FRAME_RATE), "-i", "-"),
            *("-c:v", "libx264", "-preset", "veryfast", "-tune", "zerolatency", "-crf", "18"),
            *("-pix_fmt", "yuv420p", "-f", "mp4", f"file:{temporary}"),
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin is not None
            subject = view.subject
            size = viewer.canvas.size
            for done in poses:
                encoder.stdin.write(snapshot(view.overlays, width)[:rows, :columns].tobytes())
                yield done
                if view.subject is not subject or viewer.canvas.size != size or not view.layers():
                    raise InputError("The view changed while it was filmed. No movie was written.")
        if encoder.returncode:
            raise InputError(f"Cannot write {path}: the encoder failed. Is the disk full?")


def _turntable(view: View, shares: np.ndarray) -> Generator[float]:
    viewer = view.viewer
    start = camera.camera_of(viewer)
    ahead = viewer.scene.camera.view_direction
    up = viewer.scene.camera.up_direction
    try:
        for share in shares:
            turn = Rotation.from_rotvec(2 * np.pi * share * np.array(up))
            viewer.scene.camera.set_view_direction(tuple(turn.apply(ahead)), up)
            yield share
    finally:
        camera.place(viewer, start)


def _morph(view: View, shares: np.ndarray, kind: Movie) -> Generator[float]:
    """Go to the last condition, and in a morph back again. It rests at each end."""
    places = 1.2 * shares - 0.1 if kind == "course" else 0.5 - 0.6 * np.cos(2 * np.pi * shares)
    state = view.look
    try:
        for share, place in zip(shares, np.clip(places, 0, 1).tolist(), strict=True):
            view.morph = place
            yield share
    finally:
        view.change(morph=state.morph, side_by_side=state.side_by_side, trace=state.trace)
