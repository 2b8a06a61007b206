"""Which substitutions of a protein should behave alike: the terms of the process's kernel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from deogen.errors import UsageError
from deogen.imputation.process import NOISE, Array, Kernel, Shared
from deogen.prediction.predictor import Predictor
from deogen.variants.chemistry import CHARGE, HYDROPATHY, STRAND_PROPENSITY, VOLUME
from deogen.variants.proteome import Protein
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN, encode

# At most this many measured positions span the bases, whose cost grows with its cube.
LANDMARKS = 1200
# Where fitting starts, and what a small scan falls back on, as shares of the scan's variance.
USUAL = {
    "level": 1.0,
    "zero-shot": 0.15,
    "features": 0.004,
    "mutant": 0.05,
    "site features": 0.05,
    "site": 0.12,
    "site x mutant": 0.1,
    "site x severity": 0.01,
    "neighbours": 0.05,
    "stretch x mutant": 0.05,
    "stretch x proline": 0.09,
    "region": 0.04,
    "space": 0.18,
    "space x mutant": 0.02,
    "position": 0.04,
    "position x severity": 0.06,
    "position x mutant": 0.15,
    "position x zero-shot": 0.008,
    "variant": 0.1,
    NOISE: 1.0,
}
# Replacing the first methionine may abolish the protein, whatever its neighbours do.
START_LOSS = 25


@dataclass(frozen=True)
class Descriptors:
    """What is known of a protein before any measurement. Grids are NaN off its substitutions."""

    protein: Protein
    zero_shot: Array  # (length, 20, scores): 0 to 1, higher is more damaging, the best first
    features: Array  # (length, 20, features)
    side_chains: Array | None = None  # (length, 3), NaN where the structure has no residue

    @classmethod
    def of(cls, predictor: Predictor, protein: Protein) -> Self:
        """Only what saw no label or scan of the protein's cluster, as `score` and PF may have."""
        variants = predictor.substitutions(protein)[0]
        scores = predictor.score(variants)
        if scores.evidence_score is None:
            raise UsageError(
                f"The model {predictor.model.name} has no score that is sure not to have seen this "
                "protein; use the default model, or one trained with its features."
            )
        label_free = [i for i, feature in enumerate(predictor.model.features) if feature.compute]
        zero_shot = [one for one in (scores.effect, scores.evidence_score) if one is not None]

        def grid(columns: np.ndarray) -> Array:
            cells = np.full((len(protein), UNKNOWN, columns.shape[1]), np.nan)
            cells[variants.position - 1, variants.mutant] = columns
            return cells

        features = scores.inputs[:, label_free]
        varies = np.fmax.reduce(features) > np.fmin.reduce(features)
        return cls(protein, grid(np.column_stack(zero_shot)), grid(features[:, varies]))

    def with_structure(self, alpha: Array) -> Self:
        """With the side chains' places and packing, from (length, 3) alpha carbons, NaN if absent.

        Neighbours along the chain often point opposite ways, which alpha carbons would not show.
        """
        chain = np.pad(alpha, ((1, 1), (0, 0)), constant_values=np.nan)
        outward = np.nan_to_num(2 * alpha - chain[:-2] - chain[2:])
        outward /= np.linalg.norm(outward, axis=1, keepdims=True).clip(1e-6)
        side_chains, placed = alpha + 2.5 * outward, np.flatnonzero(np.isfinite(alpha[:, 0]))
        pairs = placed[KDTree(alpha[placed]).query_pairs(13, output_type="ndarray")]
        own, other = np.vstack([pairs, pairs[:, ::-1]]).T
        # Half-sphere exposure (Hamelryck 2005), and a soft count of touching side chains.
        ahead = ((alpha[other] - alpha[own]) * outward[own]).sum(1) > 0
        touching = expit(7.5 - np.linalg.norm(side_chains[other] - side_chains[own], axis=1))
        packing = np.full((len(alpha), UNKNOWN, 3), np.nan)
        for column, weights in enumerate([ahead, ~ahead, touching]):
            packing[placed, :, column] = np.bincount(own, weights, len(alpha))[placed, None]
        packing[~self.possible] = np.nan
        return replace(self, features=np.dstack([self.features, packing]), side_chains=side_chains)

    @property
    def possible(self) -> NDArray[np.bool_]:
        return np.isfinite(self.zero_shot[..., 0])


def _among(letters: str) -> Array:
    return np.array([letter in letters for letter in AMINO_ACIDS], float)


_SCALES = np.column_stack([HYDROPATHY, VOLUME, CHARGE, abs(CHARGE), STRAND_PROPENSITY])
_CHEMISTRY = np.column_stack(
    [
        (_SCALES - _SCALES.mean(0)) / _SCALES.std(0) * [1, 1, 0.7, 0.5, 0.5],
        3 * _among("P"),
        1.2 * _among("G"),
        1.2 * _among("FHWY"),
        _among("ITV"),
    ]
)
_ALIKE = np.exp(-cdist(_CHEMISTRY, _CHEMISTRY, "sqeuclidean") / 8)


def _mutant_axes() -> Array:
    """(20, 19): the ways in which amino acids differ, the greatest first."""
    centring = np.eye(UNKNOWN) - 1 / UNKNOWN
    variances, axes = np.linalg.eigh(centring @ _ALIKE @ centring)
    return (axes[:, 1:] * np.sqrt(variances[1:]))[:, ::-1]


def kernel_for(inputs: Descriptors, measured: NDArray[np.intp]) -> Kernel:
    """The kernel of a whole protein, for a scan that has rows at these indexes of its sequence."""
    length, axes = len(inputs.protein), _mutant_axes()
    wild_type = encode(inputs.protein.sequence) % UNKNOWN
    landmarks = measured[
        np.linspace(0, len(measured) - 1, min(len(measured), LANDMARKS), dtype=int)
    ]
    unlike = 1 - _ALIKE[wild_type]

    zero_shot = _standardised(logit(inputs.zero_shot.clip(0.002, 0.998)), measured)
    features = _standardised(inputs.features, measured)
    both, possible = np.dstack([zero_shot, features]), inputs.possible[..., None]
    by_site = both.sum(1) / possible.sum(1).clip(1)
    by_mutant = (both - by_site[:, None]) * possible
    of_change = by_mutant[measured].std((0, 1)) > 1e-3
    of_change[: zero_shot.shape[2]] = False

    parts = {
        "one": np.ones((1, 1, 1)),
        "zero-shot": zero_shot,
        "unlike": _standardised(unlike[..., None], measured),
        "features": np.dstack([both[..., of_change], zero_shot[..., :1] ** 2 - 1]),
        "proline": _among("P")[None, :, None],
        "mutant": axes[None],
    }
    channels = np.dstack(
        [np.broadcast_to(p, (length, UNKNOWN, p.shape[2])) for p in parts.values()]
    )
    owners = np.repeat(list(parts), [part.shape[2] for part in parts.values()])
    one, scores, severity, others, proline, mutant = (
        np.flatnonzero(owners == name).tolist() for name in parts
    )

    # A site is its mean features, and which kinds of residue they favour.
    favoured = np.einsum("pmf,ma->pfa", by_mutant[..., of_change], axes[:, :5]).reshape(length, -1)
    site = np.hstack(
        [
            _unit(_standardised(by_site, measured)),
            0.7 * _unit(_standardised(favoured, measured)),
        ]
    )
    described = np.hstack([site, 0.7 * _unit(_CHEMISTRY)[wild_type]])
    along = np.arange(length, dtype=float)[:, None]

    def term(points: Array, shape: Callable[[Array], Array], share: float) -> Callable[..., Shared]:
        return _low_rank(points, landmarks, shape, share)

    def flat(basis: Array, channels: list[int]) -> Shared:
        return Shared(basis, channels, np.zeros(length))

    reach = np.sqrt(2 * described[measured].var(0).sum()) / 2.6
    sites = term(described, lambda d: (1 + d / reach) * np.exp(-d / reach), 0.97)
    stretch = term(along, lambda d: np.exp(-d / 8), 0.75)
    region = term(along, lambda d: np.exp(-d / 20), 0.85)
    everywhere = np.ones((length, 1))
    shared = {
        "level": flat(everywhere, one),
        "zero-shot": flat(everywhere, scores),
        "features": flat(everywhere, others + severity),
        "mutant": flat(everywhere, mutant + proline),
        "site features": flat(_unit(site), one),
        "site": sites(one, 60),
        "site x mutant": sites(mutant[:8], 30),
        "site x severity": sites(scores[:1] + severity, 30),
        "neighbours": term(along, lambda d: np.exp(-d / 3), 0.8)(one, 600),
        "stretch x mutant": stretch(mutant[:4], 120),
        "stretch x proline": stretch(proline, 120),
        "region": region(one, 150),
    }
    if inputs.side_chains is not None:
        space = term(inputs.side_chains, lambda d: np.exp(-d / 15), 0.9)
        shared["space"] = space(one, 300)
        shared["space x mutant"] = space(mutant[:2] + scores[:1], 60)

    own = np.ones(length)
    own[0] = START_LOSS if inputs.protein.sequence.startswith("M") else 1
    blocks = (length, UNKNOWN, UNKNOWN)
    local = {
        "position": np.broadcast_to(own[:, None, None], blocks),
        "position x severity": _outer(unlike),
        # Given the wild type, which has no effect: residues like it have little.
        "position x mutant": _ALIKE - _outer(_ALIKE[wild_type]),
        "position x zero-shot": _outer(zero_shot[..., 0]),
        "variant": np.broadcast_to(np.eye(UNKNOWN), blocks),
    }
    return Kernel(channels, shared, local, USUAL)


def _low_rank(
    points: Array, landmarks: NDArray[np.intp], shape: Callable[[Array], Array], share: float
) -> Callable[[list[int], int], Shared]:
    """A maker of terms from the kernel `shape(distance)`, by Nyström's method.

    A term keeps this share of the variance at the landmarks, or as much as its rank allows. A point
    that is NaN is like no other.
    """
    between = np.nan_to_num(shape(cdist(points, points[landmarks])))
    variances, vectors = np.linalg.eigh(between[landmarks])
    variances, vectors = variances[::-1], vectors[:, ::-1]
    enough = np.count_nonzero(np.cumsum(variances.clip(0)) < share * variances.sum()) + 1
    basis = between @ (vectors[:, :enough] / np.sqrt(variances[:enough].clip(1e-9)))

    def term(channels: list[int], rank: int) -> Shared:
        held = (basis[:, :rank] ** 2).sum(1)
        # What the rank cuts off everywhere is absorbed by the fitted terms of single positions.
        return Shared(basis[:, :rank], channels, (held[landmarks].mean() - held).clip(0))

    return term


def _standardised(values: Array, measured: NDArray[np.intp]) -> Array:
    """Each last-axis column, by its spread at the measured positions. A gap takes the mean."""
    sample = np.ma.masked_invalid(values[measured].reshape(-1, values.shape[-1]))
    mean, spread = sample.mean(0).filled(0), sample.std(0).filled(0)
    return np.nan_to_num((values - mean) / np.where(spread > 1e-6, spread, np.inf)).clip(-4, 4)


def _unit(columns: Array) -> Array:
    """Centred columns of variance 1 each, as rows of a length near 1."""
    return columns / np.sqrt(columns.shape[1])


def _outer(grid: Array) -> Array:
    return grid[:, :, None] * grid[:, None, :]
