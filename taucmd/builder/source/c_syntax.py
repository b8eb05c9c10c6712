"""Questions about the trees that tree-sitter makes of C and C++."""

import re

from tree_sitter import Node


def text_of(node: Node | None) -> str:
    return " ".join(((node and node.text) or b"").decode(errors="replace").split())


def inner_declarator(declarator: Node) -> Node | None:
    named = declarator.child_by_field_name("declarator")
    wraps = declarator.type.endswith("_declarator") and declarator.named_children
    return named or (declarator.named_children[-1] if wraps else None)


def function_declarator(definition: Node) -> Node | None:
    """The innermost: a function can return a pointer to one."""
    declarator, function = definition.child_by_field_name("declarator"), None
    while declarator:
        function = declarator if declarator.type == "function_declarator" else function
        declarator = inner_declarator(declarator)
    return function


def name_declared_by(parameter: Node) -> Node | None:
    name = parameter.child_by_field_name("declarator")
    while name and name.type != "identifier":
        name = inner_declarator(name)
    return name


def before_pragmas(statement: Node) -> Node | None:
    """What a statement's timer can follow. Its pragmas must stay right before it."""
    before = statement.prev_sibling
    while before and (before.type == "comment" or re.match(r"# ?pragma", text_of(before))):
        before = before.prev_sibling
    return None if not before or before.type.startswith("preproc") else before
