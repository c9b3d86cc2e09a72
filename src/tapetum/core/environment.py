"""Settings that say where and how a stage runs, and so come from the environment."""

import os

from tapetum.core.errors import UserError


def whole_number(variable: str, default: int) -> int:
    value = os.environ.get(variable) or str(default)
    if not value.isdecimal():
        raise UserError(f"{variable} is {value!r}. Set it to a whole number.")
    return int(value)


def choice(variable: str, default: str, options: list[str]) -> str:
    value = os.environ.get(variable) or default
    if value not in options:
        raise UserError(f"{variable} is {value!r}. On this machine, use {' or '.join(options)}.")
    return value
