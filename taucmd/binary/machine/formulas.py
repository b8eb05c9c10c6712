"""Integer formulas over named values, such as `rsi + 8 * rax + 16`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

_MOST_TERMS = 24

Product = tuple[str, ...]  # of names, sorted; empty for the constant


@dataclass(frozen=True)
class Formula:
    """A sum of products, each with a factor that is not 0."""

    terms: frozenset[tuple[Product, int]] = frozenset()

    @staticmethod
    def of(terms: Iterable[tuple[Product, int]]) -> "Formula":
        sums: dict[Product, int] = {}
        for product, factor in terms:
            sums[product] = sums.get(product, 0) + factor
        return Formula(frozenset(term for term in sums.items() if term[1]))

    def __add__(self, other: "Formula") -> "Formula":
        return Formula.of([*self.terms, *other.terms])

    def __sub__(self, other: "Formula") -> "Formula":
        return self + other * number(-1)

    def __mul__(self, other: "Formula") -> "Formula":
        return Formula.of(
            (tuple(sorted(mine + theirs)), a * b)
            for mine, a in self.terms
            for theirs, b in other.terms
        )

    @property
    def names(self) -> set[str]:
        return {name for product, _ in self.terms for name in product}

    @property
    def constant(self) -> int:
        return dict(self.terms).get((), 0)

    @property
    def without_constant(self) -> "Formula":
        return Formula(frozenset(term for term in self.terms if term[0]))

    def replaced(self, formula_of: Callable[[str], "Formula | None"]) -> "Formula | None":
        """None if that of a name is unknown, or if the result is too long to be of use."""
        total = Formula()
        for product, factor in self.terms:
            term = number(factor)
            for name in product:
                if (formula := formula_of(name)) is None:
                    return None
                term *= formula
            total += term
        is_too_long = len(total.terms) > _MOST_TERMS or any(len(p) > 4 for p, _ in total.terms)
        return None if is_too_long else total

    def value(self, values: Mapping[str, int]) -> int | None:
        total = 0
        for product, term in self.terms:
            for name in product:
                if name not in values:
                    return None
                term *= values[name]
            total += term
        return total


def number(value: int) -> Formula:
    return Formula.of([((), value)])


def named(name: str) -> Formula:
    return Formula.of([((name,), 1)])
