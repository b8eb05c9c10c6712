"""The views of `tau trial show --view`. Each is a module here that has a VIEW, and the module's
name is the view's. Only the one that is asked for is imported."""

from typing import TYPE_CHECKING

from taucmd import discovery

if TYPE_CHECKING:
    from taucmd.report.view import View


def names() -> list[str]:
    return discovery.names_in(__name__)


def named(name: str) -> "View":
    view: View = discovery.module_named(__name__, name).VIEW
    return view
