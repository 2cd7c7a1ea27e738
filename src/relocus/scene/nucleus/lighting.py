"""Light the solids of a nucleus.

napari's own light leaves every face that turns from it almost black, which hides half of a cut.
So the solids are drawn flat, in colours that are worked out here for each place of the camera.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from relocus.scene.geometry import Mesh

# Directions are to the right, upward and ahead.
_LAMP = np.array([0.4, 0.62, -0.675], np.float32)
_GLINT = (_LAMP - (0, 0, 1)) / np.linalg.norm(_LAMP - (0, 0, 1))
_AMBIENT = 0.31
_DIFFUSE = 0.88
_GLOSS = 0.17
_SHARPNESS = 36
_DARKEST = 0.16  # in the deepest groove
_FOG = (0.1, 1.1), (1, 0.35)  # the light that is left at two depths, from the centre


class Solid(NamedTuple):
    """A solid's vertices have ``normals``, and mix the colours of their ``loci`` by ``shares``.

    Their ``openness`` falls from 1, where nothing is in front of them, to 0 in a crevice.
    """

    mesh: Mesh
    normals: np.ndarray
    openness: np.ndarray
    loci: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls,
        mesh: Mesh,
        openness: np.ndarray,
        mixing: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Self:
        """Without ``mixing``, each vertex has the colour of its own locus."""
        loci, shares = mixing or (mesh.rows[:, np.newaxis], np.ones((len(mesh.rows), 1)))
        return cls(mesh, _normals(mesh), openness.clip(0, 1).astype(np.float32), loci, shares)

    def painted(self, colours: np.ndarray) -> np.ndarray:
        """Give each vertex's colour, from a row of ``colours`` for each locus."""
        return np.einsum("vk,vkc->vc", self.shares, colours[self.loci]).astype(np.float32)

    def lit(self, paint: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """Shade the colours of the vertices, as a camera with these ``axes`` sees them."""
        normals = self.normals @ axes.T.astype(np.float32)
        reaching = _DARKEST + (1 - _DARKEST) * self.openness
        reaching *= np.interp(self.mesh.vertices @ axes[2], *_FOG)
        facing = np.square(0.5 + 0.5 * normals @ _LAMP)
        glint = _GLOSS * reaching * (normals @ _GLINT).clip(min=0) ** _SHARPNESS
        colours = paint.copy()
        colours[:, :3] *= (reaching * (_AMBIENT + _DIFFUSE * facing))[:, np.newaxis]
        colours[:, :3] += glint[:, np.newaxis]
        return colours.clip(max=1)


def averaging(mesh: Mesh) -> sparse.csr_array:
    """Give the matrix that replaces each vertex's value by the mean over its neighbours."""
    ends = np.repeat(mesh.faces, 3, axis=1).ravel(), np.tile(mesh.faces, 3).ravel()
    size = len(mesh.vertices)
    shares = 1 / np.bincount(ends[0], minlength=size)[ends[0]]
    return sparse.csr_array((shares, ends), shape=(size, size))


def _normals(mesh: Mesh) -> np.ndarray:
    first, second, third = mesh.vertices[mesh.faces.T]
    of_faces = np.cross(second - first, third - first).repeat(3, axis=0)
    size = len(mesh.vertices)
    sums = np.column_stack([np.bincount(mesh.faces.ravel(), each, size) for each in of_faces.T])
    return (sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)).astype(np.float32)
