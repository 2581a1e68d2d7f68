"""One offline page in which a person labels figures. docs/review.md describes it."""

from figcls.curation.review.command import Summary, review

__all__ = ["Summary", "review"]
