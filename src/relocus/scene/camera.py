"""Read, place and move napari's camera, and go between the scene and the screen."""

from dataclasses import dataclass, replace

import numpy as np
from napari.components import ViewerModel

from relocus.core.store.view_state import Camera
from relocus.scene.layers import SCALE

# The least that is kept in view, in the pair's own radii, so that a locus is seen in its setting.
_CLOSEST = 1.6 * SCALE
_FILLED = (0.86, 0.92)  # of the room's width and height; the rest is for labels


@dataclass(frozen=True, eq=False)
class Screen:
    """A screen is what the camera shows in one panel, in pixels right of and above its middle.

    ``axes`` are the scene's directions to the right, upward and ahead. ``room`` has the lower left
    and upper right corners of the part that no caption takes.
    """

    centre: np.ndarray
    axes: np.ndarray
    zoom: float
    room: np.ndarray

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.axes[:2].T * self.zoom

    def shift(self, pixels: np.ndarray) -> np.ndarray:
        """Give the step in the scene that moves a point by so many pixels."""
        return pixels @ self.axes[:2] / self.zoom

    @property
    def walls(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Give a point on, and the inward normal of, the room's left, lower and upper edges."""
        low, high = self.centre + self.shift(self.room)
        right, up, _ = self.axes
        return [(low, right), (low, up), (high, -up)]


def screen_of(
    viewer: ViewerModel, margins: tuple[float, float, float], panels: tuple[int, int] = (1, 1)
) -> Screen:
    """Describe one of (rows, columns) ``panels``, less ``margins`` at the top, bottom and left."""
    camera = viewer.scene.camera
    ahead, up = np.array(camera.view_direction), np.array(camera.up_direction)
    top, bottom, left = margins
    half = np.divide(viewer.canvas.size, panels)[::-1] / 2
    # However small the canvas, a third of it stays for the structure.
    taken = np.minimum([(left, bottom), (0, top)], 2 / 3 * half)
    room = np.array([taken[0] - half, half - taken[1]])
    axes = np.array([np.cross(ahead, up), up, ahead])
    return Screen(np.array(camera.center), axes, camera.zoom, room)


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
    """Turn the camera so that x runs across, a little askew so that boxes show their depth."""
    viewer.scene.camera.set_view_direction((-0.15, -0.25, -1), up_direction=(0, 1, 0))
    viewer.scene.camera.perspective = 0  # so that the scale bar holds at every depth


def framing(viewer: ViewerModel, screen: Screen, points: np.ndarray, radius: float) -> Camera:
    """Find the camera that fits ``points`` into the screen's room, from the present direction."""
    seen = points.reshape(-1, 3) @ screen.axes.T
    extent = np.maximum(np.ptp(seen, axis=0)[:2], _CLOSEST * radius)
    zoom = float(np.min(np.ptp(screen.room, axis=0) * _FILLED / extent))
    middle = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ screen.axes
    center = middle - replace(screen, zoom=zoom).shift(screen.room.mean(axis=0))
    return replace(camera_of(viewer), center=tuple(center), zoom=zoom)


def between(start: Camera, end: Camera, share: float) -> Camera:
    """Interpolate the camera that is ``share`` of the way from ``start`` to ``end``."""
    center = np.add(start.center, share * np.subtract(end.center, start.center))
    return replace(end, center=tuple(center), zoom=start.zoom * (end.zoom / start.zoom) ** share)
