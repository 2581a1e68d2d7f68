"""`auto`'s classifier: members' scores, weighted by how well they did out of fold, with text where a figure has it."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from figcls.features.feature_set import Blocks, take
from figcls.learners.calibration import has_peers, minimise
from figcls.models.classifiers.base import UNLABELLED, grouped_folds, out_of_fold
from figcls.models.classifiers.committee import Committee
from figcls.models.recipe import block_names
from figcls.registry import Spec

WEIGHT, WEIGHT_SPREAD, BIAS_SPREAD = 3.0, 3.0, 1.0
"""The Gaussian prior on the members' weights and the classes' biases, which matters when there are few figures."""
POWER, POWER_SPREAD = 0.15, 0.15
"""A ridge shrinks a rare class's scores most, so they are multiplied by its rarity to a power, which has this prior."""
LEAST_WEIGHT = 1.5
"""Of the members that are always there. A few unlike groups can make every member look worse than guessing."""
COVERED = 0.2
"""Text speaks for a class only if the class has it at least this often, relative to all figures."""
LONE_SPREAD = 1.5
"""The standard deviation that the logits of a class from one group are given among the other classes' figures."""
MOST_ROWS = 20_000


class Stack(Committee):
    """Log probabilities from a weighted sum of the members' scores.

    An `optional` member reads text, and is absent where its blocks are zero. It is fitted where it is present, and each
    combination of present members has its own weights. With no text at all, the weights are those fitted on the images
    of every training figure, so having no text says nothing about the class. Nor does having some: text only shifts
    probability between the classes that had it in training, and those count as if all their figures had.
    """

    weights: Tensor
    biases: Tensor
    covered: Tensor
    centres: Tensor

    def __init__(self, classes: Sequence[str], members: Mapping[str, Spec], optional: Sequence[str] = ()) -> None:
        super().__init__(classes, members)
        self.specs, self.optional = members, optional
        for name in ("weights", "biases", "covered", "centres"):
            self.register_buffer(name, torch.empty(0))

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        present, optional = self._present(blocks)
        present &= (y != UNLABELLED)[:, None]
        scores = torch.stack(
            [self._fit_member(n, blocks, y, groups, has) for n, has in zip(self.specs, present.T, strict=True)], 1
        )
        self.centres = scores.nan_to_num(neginf=0).sum(0) / present.sum(0).clamp(min=1)[:, None]
        evidence = self._evidence(scores, present)
        combinations = [_members_of(code, optional) for code in range(2 ** int(optional.sum()))]
        least, telling = LEAST_WEIGHT * (~optional | optional.all()), has_peers(y, groups)
        fits = [self._fit_weights(evidence, y, telling, least, used, present[:, used].all(1)) for used in combinations]
        self.weights, self.biases, self.covered = (torch.stack(column) for column in zip(*fits, strict=True))
        self.held_out = self._combine(evidence, present[:, optional])

    def forward(self, blocks: Blocks) -> Tensor:
        present, optional = self._present(blocks)
        scores = torch.stack([member(blocks) for member in self.members.values()], dim=1)
        return self._combine(self._evidence(scores, present), present[:, optional])

    def _present(self, blocks: Blocks) -> tuple[Tensor, Tensor]:
        """(n, members) whether a member has anything to read, and (members,) whether it is optional."""
        inputs = [[blocks[name] for name in block_names(spec)] for spec in self.specs.values()]
        optional = [name in self.optional for name in self.specs]
        first = inputs[0][0]
        present = torch.ones(len(first), len(inputs), dtype=torch.bool, device=first.device)
        for index in (index for index, is_optional in enumerate(optional) if is_optional):
            present[:, index] = sum(block.abs().sum(1).to_dense() for block in inputs[index]) > 0
        return present, torch.tensor(optional, device=first.device)

    def _fit_member(self, name: str, blocks: Blocks, y: Tensor, groups: Tensor, present: Tensor) -> Tensor:
        """Fit one member where it is present, and give its out-of-fold scores, which are zero elsewhere."""
        member, spec = self.members[name], self.specs[name]
        own = {block: blocks[block] for block in block_names(spec)}
        own, y, groups = own if present.all() else take(own, present.nonzero()[:, 0]), y[present], groups[present]
        member.fit(own, y, groups)
        scores = torch.zeros(len(present), len(self.classes), device=present.device)
        if member.held_out is not None:
            scores[present] = member.held_out
        elif len(y.unique()) > 1:
            scores[present] = out_of_fold(spec, self.classes, own, y, groups, grouped_folds(y, groups, 5))
        return scores

    def _evidence(self, scores: Tensor, present: Tensor) -> Tensor:
        """(n, members, classes) how far each score is from that class's usual one."""
        return (scores - self.centres).where(present[..., None] & scores.isfinite(), 0)

    def _fit_weights(
        self, evidence: Tensor, y: Tensor, telling: Tensor, least: Tensor, used: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Weights (members, classes), biases and covered classes of the members `used`, from `rows` with them all.

        Only the `telling` rows have out-of-fold scores to learn from. No weight falls below its `least`.
        """
        classes, labelled = len(self.classes), y != UNLABELLED
        sizes = y[labelled].bincount(minlength=classes)
        coverage = y[rows & labelled].bincount(minlength=classes) / sizes.clamp(min=1)
        covered = (coverage > 0) & (coverage >= COVERED * rows[labelled].float().mean())
        chosen = (rows & telling & covered[y]).nonzero()[:, 0]
        chosen = chosen[:: 1 + len(chosen) // MOST_ROWS]
        evidence, y = evidence[chosen].double(), y[chosen]
        importance = 1 / coverage[y] / (1 / coverage[y]).mean()
        rarity = sizes.float().mean() / sizes.clamp(min=1)
        prior = (sizes.clamp(min=1) / sizes.sum()).log()

        def unpack(parameters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            weights, power, biases = parameters.split([len(used), 1, classes])
            return least + weights.abs(), power, biases

        def loss(parameters: Tensor) -> Tensor:
            weights, power, biases = unpack(parameters)
            logits = (evidence * (weights * used)[:, None]).sum(1) * rarity**power + biases
            misfit = F.cross_entropy(logits.where(covered, -1e4), y, reduction="none") @ importance.double()
            penalties = (
                (weights - WEIGHT) / WEIGHT_SPREAD,
                (power - POWER) / POWER_SPREAD,
                (biases - prior) / BIAS_SPREAD,
            )
            return (misfit + torch.cat(penalties).square().sum() / 2) / (1 + len(y)) ** 0.5

        start = torch.cat([prior.new_tensor([WEIGHT] * len(used) + [POWER]), prior])
        weights, power, biases = unpack(minimise(loss, start.double()).float())
        weights = torch.outer(weights * used, rarity**power)
        lone = covered & (y.bincount(minlength=classes) == 0) & (sizes < len(y) / 4)
        if lone.any():
            _lift(lone, covered & ~lone, evidence.float(), weights, biases)
        return weights, biases, covered

    def _combine(self, evidence: Tensor, has_text: Tensor) -> Tensor:
        code = (has_text * 2 ** torch.arange(has_text.shape[1], device=has_text.device)).sum(1)
        plain, informed = (
            ((evidence * self.weights[which]).sum(1) + self.biases[which]).where(self.covered[which], -torch.inf)
            for which in (torch.zeros_like(code), code)
        )
        plain, covered = plain.log_softmax(1), self.covered[code]
        share = plain.where(covered, -torch.inf).logsumexp(1, keepdim=True)
        return torch.where(covered, informed.log_softmax(1) + share, plain)


def _lift(lone: Tensor, rivals: Tensor, evidence: Tensor, weights: Tensor, biases: Tensor) -> None:
    """Weight the `lone` classes, small and from one group, so that they can win. Changes `weights` and `biases`.

    Out of fold nothing speaks for such a class, so the fit would silence it. It is raised until it nearly takes one
    of the other figures: a new figure that is more like it than all of those were goes to it.
    """
    logits = (evidence * weights).sum(1)
    scale = (LONE_SPREAD / logits[:, lone].std(0)).nan_to_num(posinf=1).clamp(1, 100)
    lead = (logits + biases)[:, rivals].amax(1, keepdim=True) - logits[:, lone] * scale
    weights[:, lone] *= scale
    biases[lone] = lead.amin(0) - 0.1


def _members_of(code: int, optional: Tensor) -> Tensor:
    """(members,) the members that are always there, and those optional ones whose bit is set in `code`."""
    bits = (code >> torch.arange(int(optional.sum()), device=optional.device)) % 2 == 1
    return (~optional).masked_scatter(optional, bits)
