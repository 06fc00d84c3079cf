"""The one way in which folders are searched."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path


def walk(root: Path, on_error: Callable[[OSError], object] | None = None) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder at any depth, with its files, in the order of their names. What is hidden is left out.

    Links are followed, but no folder is visited twice. `on_error` hears of folders that cannot be read.
    """
    trees = [root.resolve()]

    def is_new(folder: Path) -> bool:
        if not folder.is_symlink():
            return len(trees) == 1 or folder.resolve() not in trees
        target = folder.resolve()
        within = (target.relative_to(tree).parts for tree in trees if target.is_relative_to(tree))
        if new := all(any(name.startswith(".") for name in names) for names in within):
            trees.append(target)
        return new

    for name, subfolders, files in os.walk(root, onerror=on_error, followlinks=True):
        folder = Path(name)
        subfolders[:] = [name for name in sorted(subfolders) if name[0] != "." and is_new(folder / name)]
        yield folder, [folder / name for name in sorted(files) if name[0] != "."]
