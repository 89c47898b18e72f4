"""One page of a long list."""

import math
from typing import NamedTuple

from quality_pipeline.errors import FieldError


class Paging(NamedTuple):
    page: int
    size: int
    total: int = 0

    @property
    def skip(self) -> int:
        return (self.page - 1) * self.size

    @property
    def rows(self) -> slice:
        return slice(self.skip, self.skip + self.size)

    def of(self, total: int) -> "Paging":
        """This page of a list of that length. One past its end is sent to the last."""
        last = max(1, math.ceil(total / self.size))
        if self.page > last:
            raise FieldError(
                f"there is no page {self.page:,}, so this is page {last:,}.", page=last
            )
        return self._replace(total=total)
