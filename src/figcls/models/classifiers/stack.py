"""`auto`'s classifier: members' scores, weighted by how well they did out of fold, with text where a figure has it."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field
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

    An `optional` member reads text, and is absent where its blocks are zero; those in one inner list come and go
    together. It is fitted where it is present, and each combination of present members has its own weights. With no
    text at all, the weights are those fitted on the images of every training figure, so having no text says nothing
    about the class. Nor does having some: text only shifts probability between the classes that had it in training,
    and those count as if all their figures had.

    A caption of several panels says which classes the figure holds, and not which of them this panel is. So the
    evidence of the first `optional` members is divided by one plus the block `shared_by`, the number of other panels.
    That leaves the pictures to decide, and so is not done in a model that has only text.

    It is a cascade: the `second` members are costly, and count only where the others' confidence is below `sure`.
    """

    weights: Tensor
    biases: Tensor
    covered: Tensor
    centres: Tensor

    def __init__(
        self,
        classes: Sequence[str],
        members: Mapping[str, Spec],
        optional: Sequence[str | Sequence[str]] = (),
        shared_by: str | None = None,
        second: Sequence[str] = (),
        sure: Annotated[float, Field(ge=0, le=1)] = 0.95,
    ) -> None:
        super().__init__(classes, members)
        self.specs, self.sure = members, sure
        sets = [[names] if isinstance(names, str) else names for names in optional]
        self.texts = sorted([name in names for name in members] for names in sets if members.keys() & names)[::-1]
        has_pictures = any(not any(name in names for names in sets) for name in members)
        self.shared_by, self.shared = shared_by, [has_pictures and bool(sets) and name in sets[0] for name in members]
        self.second = [name in second for name in members]
        first = {block for name, spec in members.items() if name not in second for block in block_names(spec)}
        self.second_blocks = frozenset(block_names({"members": members})) - first
        for name in ("weights", "biases", "covered", "centres"):
            self.register_buffer(name, torch.empty(0))

    def fit(self, blocks: Blocks, y: Tensor, groups: Tensor) -> None:
        present, text_codes = self._present(blocks)
        present &= (y != UNLABELLED)[:, None]
        scores = torch.stack(
            [self._fit_member(n, blocks, y, groups, has) for n, has in zip(self.specs, present.T, strict=True)], 1
        )
        self.centres = scores.nan_to_num(neginf=0).sum(0) / present.sum(0).clamp(min=1)[:, None]
        evidence, combinations = self._evidence(scores, present, blocks), self._combinations()
        always = combinations[0]
        least = LEAST_WEIGHT * (always if always.any() else combinations[-1])
        fits = [self._fit_weights(evidence, y, groups, least, used, present[:, used].all(1)) for used in combinations]
        self.weights, self.biases, self.covered = (torch.stack(column) for column in zip(*fits, strict=True))
        first = self._combine(evidence, text_codes, 0)
        self.held_out = first.where(~self.unsure(first)[:, None], self._combine(evidence, text_codes, any(self.second)))

    def forward(self, blocks: Blocks) -> Tensor:
        """Without the `second_blocks`, this is the first members' answer for every figure."""
        present, text_codes = self._present(blocks)
        scores = self.centres.repeat(len(present), 1, 1)
        for index, member in enumerate(self.members.values()):
            if not self.second[index]:
                scores[:, index] = member(blocks)
        answers = self._combine(self._evidence(scores, present, blocks), text_codes, 0)
        if self.second_blocks <= blocks.keys() and len(rows := self.unsure(answers).nonzero()[:, 0]):
            scores, blocks = scores[rows], take(blocks, rows)
            for index, member in compress(enumerate(self.members.values()), self.second):
                scores[:, index] = member(blocks)
            answers[rows] = self._combine(self._evidence(scores, present[rows], blocks), text_codes[rows], 1)
        return answers

    def unsure(self, scores: Tensor) -> Tensor:
        return (scores.amax(1).exp() < self.sure) & any(self.second)

    def _combinations(self) -> Tensor:
        """(combinations, members) who takes part. Bit i of a combination's number is text i; the next is `second`."""
        sets = self.centres.new_tensor([*self.texts, *[self.second] * any(self.second)]).view(-1, len(self.specs))
        bits = (torch.arange(2 ** len(sets))[:, None] >> torch.arange(len(sets))) % 2
        return (1 - bits).to(sets) @ sets == 0

    def _present(self, blocks: Blocks) -> tuple[Tensor, Tensor]:
        """(n, members) whether a member has anything to read, and (n,) the number of that combination of texts."""
        some = next(iter(blocks.values()))
        present = torch.ones(len(some), len(self.specs), dtype=torch.bool, device=some.device)
        codes = torch.zeros(len(some), dtype=torch.long, device=some.device)
        for bit, members in enumerate(self.texts):
            names = [name for spec in compress(self.specs.values(), members) for name in block_names(spec)]
            has = torch.stack([blocks[name].abs().sum(1).to_dense() > 0 for name in names]).any(0)
            present[:, members], codes = has[:, None], codes + has * 2**bit
        return present, codes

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

    def _evidence(self, scores: Tensor, present: Tensor, blocks: Blocks) -> Tensor:
        """(n, members, classes) how far each score is from that class's usual one."""
        evidence = (scores - self.centres).where(present[..., None] & scores.isfinite(), 0)
        if self.shared_by and any(self.shared):
            evidence[:, self.shared] /= 1 + blocks[self.shared_by][..., None]
        return evidence

    def _fit_weights(
        self, evidence: Tensor, y: Tensor, groups: Tensor, least: Tensor, used: Tensor, rows: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Weights (members, classes), biases and covered classes of the members `used`, from `rows` with them all.

        No weight falls below its `least`. Drawn examples say nothing of how real figures are scored, or how common.
        """
        classes, labelled = len(self.classes), y != UNLABELLED
        real = labelled & (groups >= 0)
        sizes, drawn = (y[some].bincount(minlength=classes) for some in (real, labelled & ~real))
        coverage = y[rows & real].bincount(minlength=classes) / sizes.clamp(min=1)
        covered = (coverage > 0) & (coverage >= COVERED * rows[real].float().mean()) | (sizes == 0) & (drawn > 0)
        chosen = (rows & real & has_peers(y, groups) & covered[y]).nonzero()[:, 0]
        chosen = chosen[:: 1 + len(chosen) // MOST_ROWS]
        evidence, y = evidence[chosen][:, used], y[chosen]
        importance = 1 / coverage[y] / (1 / coverage[y]).mean()
        rarity = (sizes + drawn).float().mean() / (sizes + drawn).clamp(min=1)
        prior, count = (sizes.clamp(min=1) / sizes.sum()).log(), int(used.sum())
        by_class = evidence.permute(2, 0, 1).double().contiguous()

        def unpack(parameters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            weights, powers, biases = parameters.split([count, count, classes])
            return least[used] + weights.abs(), powers, biases

        def loss(parameters: Tensor) -> Tensor:
            weights, powers, biases = unpack(parameters)
            logits = (by_class @ (weights * rarity[:, None] ** powers)[..., None])[..., 0].T + biases
            misfit = F.cross_entropy(logits.where(covered, -1e4), y, reduction="none") @ importance.double()
            penalties = (
                (weights - WEIGHT) / WEIGHT_SPREAD,
                (powers - POWER) / POWER_SPREAD,
                (biases - prior) / BIAS_SPREAD,
            )
            return (misfit + torch.cat(penalties).square().sum() / 2) / (1 + len(y)) ** 0.5

        start = torch.cat([prior.new_tensor([WEIGHT] * count + [POWER] * count), prior])
        weights, powers, biases = unpack(minimise(loss, start.double()).float())
        weights = weights[:, None] * rarity ** powers[:, None]
        lone = covered & (y.bincount(minlength=classes) == 0) & (sizes < len(y) / 4) & (drawn == 0)
        if lone.any():
            _lift(lone, covered & ~lone, evidence, weights, biases)
        return weights.new_zeros(len(used), classes).index_put_((used,), weights), biases, covered

    def _combine(self, evidence: Tensor, text_codes: Tensor, stage: int) -> Tensor:
        codes = text_codes + stage * 2 ** len(self.texts)
        plain, informed = (
            ((evidence * self.weights[which]).sum(1) + self.biases[which]).where(self.covered[which], -torch.inf)
            for which in (codes - text_codes, codes)
        )
        plain, covered = plain.log_softmax(1), self.covered[codes]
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
