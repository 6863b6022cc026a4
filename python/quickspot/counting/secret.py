"""Addresses that may hold passwords, or name the environment variables that do."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from ..base.urls import is_url, public_name, without_secrets

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)


@dataclass(frozen=True)
class Secret:
    """A URL, a camera's number or a path from `folder`, as written. Printing it shows no password.

    >>> str(Secret("rtsp://admin:${DOOR_PASSWORD}@camera/live"))
    'rtsp://camera'
    """

    template: str = field(repr=False)
    folder: Path = Path()

    def __post_init__(self) -> None:
        if not self.template.strip():
            raise ValueError("it is empty")
        if "${" in VARIABLE.sub("", self.template):
            raise ValueError("write a variable as ${NAME}, with only letters, digits and _ in its name")

    def __str__(self) -> str:
        return public_name(self.template)

    def hidden_in(self, text: str) -> str:
        """`text` without the values of the variables, as for an error from whatever opened it."""
        for value in filter(None, map(os.environ.get, VARIABLE.findall(self.template))):
            text = text.replace(value, "...").replace(quote(value, safe=":"), "...")
        return without_secrets(text)

    def reveal(self) -> str:
        """With each ${NAME} replaced from the environment. Open the result, and never show it."""
        login = re.match(r"[^:/]+://[^/]*@", self.template)

        def value_of(variable: re.Match[str]) -> str:
            if (value := os.environ.get(variable[1])) is None:
                raise ValueError(f"the environment variable {variable[1]} is not set, and {self} needs it")
            # A password's / # ? or @ would otherwise end it.
            return quote(value, safe=":") if login and variable.end() < login.end() else value

        text = VARIABLE.sub(value_of, self.template)
        return text if is_url(text) or text.isdecimal() else str(self.folder / Path(text).expanduser())
