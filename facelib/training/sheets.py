"""Contact sheets: jittered positives side by side, for the whole detector to run over."""

import numpy as np

from facelib.features.planes import Array
from facelib.training.jitter import CONTEXT, DETAIL, Jitter, Positives, drawn, fill_copies, random_shapes

ACROSS = 12  # copies each way


def contact_sheet(
    positives: Positives, width: int, jitter: Jitter, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A sheet of square positives about `width` pixels wide in their context, and the true pose of each."""
    sources, count = positives.sources, ACROSS**2
    inner = sources.shape[2] - 2 * DETAIL * CONTEXT
    cell = round(width * sources.shape[2] / inner)
    shapes = random_shapes(jitter, count, sources.shape, rng, step=inner / width)
    picks, copies = (
        rng.permutation(drawn(positives.chances, count, rng)),
        np.empty((count, cell, cell), np.uint8),
    )
    fill_copies(
        sources,
        picks,
        shapes,
        (width, width),
        jitter,
        rng,
        copies,
        softer=0.7 * max(1, DETAIL * width / inner) ** 2,
    )

    # A shape maps the copy to its source, so its inverse says where the source's middle went, and how.
    back = np.linalg.inv(shapes[:, [0, 1, 3, 4]].reshape(-1, 2, 2))
    middles = np.einsum("nij,nj->ni", back, (sources.shape[2] - 1) / 2 - shapes[:, [2, 5]])
    middles += cell * (np.indices((ACROSS, ACROSS)).reshape(2, -1)[::-1].T + 0.5)
    areas = np.linalg.det(back)
    sides = np.sign(areas)
    rolls = np.arctan2(sides * back[:, 1, 0] - back[:, 0, 1], sides * back[:, 0, 0] + back[:, 1, 1])
    poses = np.column_stack([middles, inner * np.sqrt(np.abs(areas)), rolls, sides])
    return copies.reshape(ACROSS, ACROSS, cell, cell).swapaxes(1, 2).reshape(ACROSS * cell, -1), poses
