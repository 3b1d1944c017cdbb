"""The public surface as plain values, to compare with what a release promised."""

import inspect

import npylens
from npylens.cli import command


def signature(name):
    """Without types, and with the * before keyword-only arguments."""
    found = inspect.signature(getattr(npylens, name))
    bare = [each.replace(annotation=each.empty) for each in found.parameters.values()]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def flags(name):
    return [flag for option in command.commands[name].params for flag in option.opts if "-" in flag]


def choices():
    options = (option for each in command.commands.values() for option in each.params)
    return {o.opts[-1]: sorted(o.type.choices) for o in options if hasattr(o.type, "choices")}


def fields(document, above=""):
    """Such as `columns.x.shape` and `findings[].kind`."""
    if isinstance(document, list):
        return {field for item in document for field in fields(item, f"{above}[]")}
    found = set()
    for key, value in document.items() if isinstance(document, dict) else ():
        path = f"{above}.{key}" if above else key
        found |= {path, *fields(value, path)}
    return found
