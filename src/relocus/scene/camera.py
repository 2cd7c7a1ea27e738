"""Read, place and move napari's camera."""

from dataclasses import replace

import numpy as np
from napari.components import ViewerModel

from relocus.core.store.view_state import Camera
from relocus.scene.layers import SCALE

# The least that is kept in view, in the pair's own radii, so that a locus is seen in its setting.
_CLOSEST = 1.6 * SCALE
_FILLED = 0.85


def camera_of(viewer: ViewerModel) -> Camera:
    camera = viewer.scene.camera
    return Camera(
        center=camera.center,
        zoom=camera.zoom,
        angles=camera.angles,
        perspective=camera.perspective,
        canvas=int(min(viewer.canvas.size)),
    )


def place(viewer: ViewerModel, camera: Camera) -> None:
    """Restore a camera, scaling its zoom, which is in screen pixels, to the present canvas."""
    zoom = camera.zoom * (min(viewer.canvas.size) / camera.canvas)
    kept = {name: getattr(camera, name) for name in ("center", "angles", "perspective")}
    viewer.scene.camera.update(kept | {"zoom": zoom})


def face_front(viewer: ViewerModel) -> None:
    """Turn the camera so that x runs across, from a little above so that boxes show their depth."""
    viewer.scene.camera.set_view_direction((0, -0.25, -1), up_direction=(0, 1, 0))
    viewer.scene.camera.perspective = 20


def framing(viewer: ViewerModel, points: np.ndarray, panels: int, radius: float) -> Camera:
    """Find the camera that shows ``points`` from the present direction, in each of ``panels``."""
    ahead = viewer.scene.camera.view_direction
    up = viewer.scene.camera.up_direction
    axes = np.array([up, np.cross(ahead, up), ahead])
    seen = points.reshape(-1, 3) @ axes.T
    room = np.divide(viewer.canvas.size, (1, panels))
    zoom = _FILLED * np.min(room / np.maximum(np.ptp(seen, axis=0)[:2], _CLOSEST * radius))
    center = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ axes
    return replace(camera_of(viewer), center=tuple(center), zoom=float(zoom))


def between(start: Camera, end: Camera, share: float) -> Camera:
    """Interpolate the camera that is ``share`` of the way from ``start`` to ``end``."""
    center = np.add(start.center, share * np.subtract(end.center, start.center))
    return replace(end, center=tuple(center), zoom=start.zoom * (end.zoom / start.zoom) ** share)
