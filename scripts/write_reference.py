"""Write the reference pages from the code. With --check, fail if one is out of date."""

import importlib
import pkgutil
import sys
from pathlib import Path

from scripts import reference

PAGES = Path(__file__).parent.parent / "docs" / "reference"
MARK = "<!-- The rest is written by scripts/write_reference.py (make docs). -->\n"


def main() -> None:
    for module in pkgutil.iter_modules(reference.__path__):
        writer = importlib.import_module(f"{reference.__name__}.{module.name}")
        path = PAGES / f"{module.name.replace('_', '-')}.md"
        current = path.read_text(encoding="utf-8")
        wanted = current.partition(MARK)[0] + MARK + writer.page()
        if "--check" not in sys.argv:
            path.write_text(wanted, encoding="utf-8")
        elif current != wanted:
            sys.exit(f"docs/reference/{path.name} is out of date: run `make docs`.")


if __name__ == "__main__":
    main()
