"""The repository that the site is published from, if ``BOOK_REPOSITORY`` gives its address."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from sphinx.errors import ConfigError

# Colab opens only what is on GitHub, so the workflow pushes the site's notebooks to this branch.
COLAB_BRANCH = "notebooks"


@dataclass(frozen=True)
class Repository:
    address: str
    commit: str

    @property
    def requirement(self) -> str:
        """What pip needs, to install the package that these pages were made with."""
        return f"bayeslib @ git+{self.address}" + (f"@{self.commit}" if self.commit else "")

    def file_url(self, path: str) -> str | None:
        return f"{self.address}/blob/{self.commit or 'HEAD'}/{path}" if self._on_github else None

    def colab_url(self, notebook: str) -> str | None:
        path = f"{urlsplit(self.address).path}/blob/{COLAB_BRANCH}/{notebook}"
        return f"https://colab.research.google.com/github{path}" if self._on_github else None

    @property
    def _on_github(self) -> bool:
        return urlsplit(self.address).hostname == "github.com"


def published_from() -> Repository | None:
    address = os.environ.get("BOOK_REPOSITORY", "").strip().rstrip("/")
    if not address:
        return None
    url = urlsplit(address)
    if url.scheme not in ("https", "http", "file") or url.username or url.password:
        raise ConfigError(
            "BOOK_REPOSITORY is printed on every page, so it must be an address like "
            "https://github.com/owner/name, with no user name or password"
        )
    if url.hostname == "github.com":
        address = address.removesuffix(".git")
    return Repository(address, os.environ.get("BOOK_COMMIT", ""))
