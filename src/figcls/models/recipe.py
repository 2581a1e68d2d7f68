"""From an experiment's `features` and `model` settings to the full spec of its classifier."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from figcls.errors import FigclsError
from figcls.registry import Spec

Node = dict[str, Any]


def expand(model: Spec, features: Mapping[str, Spec | None]) -> Node:
    """Replace every list of `blocks` by the learners of each block.

    The list names blocks or whole families, and `all` is every block that is not null. A block's learners are its
    own `steps`, then the classifier's `reduce`, or else PCA, down to the block's number of `components`.
    """

    def fill(node: Node) -> Node:
        wanted, reduce = node["blocks"], node.pop("reduce", None) or {"kind": "pca"}
        wanted = [wanted] if isinstance(wanted, str) else wanted
        known = {"all", *features, *(block.get("family") for block in features.values() if block)}
        if unknown := [name for name in wanted if name not in known]:
            raise FigclsError(f"There is no block or family {unknown[0]!r}. The blocks are: {', '.join(features)}.")
        blocks = {
            name: [*block.get("steps", [])]
            + ([{**reduce, "components": block["components"]}] if block.get("components") else [])
            for name, block in features.items()
            if block and {"all", name, block.get("family")} & set(wanted)
        }
        return node | {"blocks": blocks}

    return rewrite(model, fill) or {}


def with_block(spec: Spec, name: str) -> Node:
    """A classifier, not yet expanded, that also reads the block `name`.

    It joins the blocks of each member that fuses several. Where each has one block or family, it gets its own member.
    """

    def listed(node: Spec) -> list[str]:
        return [node["blocks"]] if isinstance(node["blocks"], str) else list(node["blocks"])

    if "members" in spec and all(len(listed(leaf)) == 1 for leaf in leaves(spec)):
        member = rewrite(next(iter(spec["members"].values())), lambda node: node | {"blocks": [name]})
        return {**spec, "members": {**spec["members"], name: member}}
    several = "members" in spec
    return (
        rewrite(spec, lambda node: node | {"blocks": listed(node) + [name] * (not several or len(listed(node)) > 1)})
        or {}
    )


def without(spec: Spec, names: Collection[str]) -> Node | None:
    """The classifier less some blocks, and less any member that is left with none. None if nothing remains."""

    def drop(node: Node) -> Node | None:
        blocks = {name: steps for name, steps in node["blocks"].items() if name not in names}
        return node | {"blocks": blocks} if blocks else None

    return rewrite({**spec, "shared_by": None} if spec.get("shared_by") in set(names) else spec, drop)


def rewrite(spec: Spec, change: Callable[[Node], Node | None]) -> Node | None:
    """A copy of the spec with `change` applied to every classifier in it that reads blocks."""
    if "blocks" in spec:
        return change(dict(spec))
    if "member" in spec:
        member = rewrite(spec["member"], change)
        return member and {**spec, "member": member}
    members = {name: new for name, old in spec.get("members", {}).items() if (new := rewrite(old, change))}
    return {**spec, "members": members} if members else None


def leaves(spec: Spec) -> Iterator[Spec]:
    """The classifiers in a spec that read blocks."""
    if "blocks" in spec:
        yield spec
    for member in [spec["member"]] if "member" in spec else spec.get("members", {}).values():
        yield from leaves(member)


def block_names(spec: Spec) -> list[str]:
    names = [name for leaf in leaves(spec) for name in leaf["blocks"]]
    return list(dict.fromkeys(names + ([spec["shared_by"]] if spec.get("shared_by") else [])))
