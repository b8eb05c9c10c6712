"""The name of a C++ function that has no symbol, spelled as the demangler would spell its symbol.

gcc records no linkage name for what other files cannot call: static functions, those of anonymous
namespaces, lambdas, and templates of any of these. Once inlined, they have no symbol either.
"""

import re
from collections.abc import Iterator

from taucmd.binary.codes import At, Form, Tag
from taucmd.binary.demangle import demangled
from taucmd.binary.scopes import BLOCKS, CLASSES
from taucmd.binary.units import Entry

_POINTERS = {Tag.POINTER_TYPE: "*", Tag.REFERENCE_TYPE: "&", Tag.RVALUE_REFERENCE_TYPE: "&&"}
_QUALIFIERS = {Tag.CONST_TYPE: " const", Tag.VOLATILE_TYPE: " volatile", Tag.RESTRICT_TYPE: ""}
_PARAMETERS = (Tag.FORMAL_PARAMETER, Tag.UNSPECIFIED_PARAMETERS, Tag.GNU_FORMAL_PARAMETER_PACK)
_TEMPLATE_PARAMETERS = (
    Tag.TEMPLATE_TYPE_PARAMETER,
    Tag.TEMPLATE_VALUE_PARAMETER,
    Tag.GNU_TEMPLATE_TEMPLATE_PARAMETER,
    Tag.GNU_TEMPLATE_PARAMETER_PACK,
)
_BASE_TYPES = {
    "long long unsigned int": "unsigned long long",
    "long long int": "long long",
    "long unsigned int": "unsigned long",
    "long int": "long",
    "short unsigned int": "unsigned short",
    "short int": "short",
    "__int128 unsigned": "unsigned __int128",
    "complex long double": "long double _Complex",
    "complex double": "double _Complex",
    "complex float": "float _Complex",
}
_BASE_TYPE = re.compile(rf"\b(?:{'|'.join(_BASE_TYPES)})\b")
_LITERAL_SUFFIXES = {
    "int": "",
    "unsigned int": "u",
    "long": "l",
    "unsigned long": "ul",
    "long long": "ll",
    "unsigned long long": "ull",
}
_OWN_NAME = re.compile(r"operator ?(?:<=>|<<=?|<=|<(?=$| ?<))|[^<]*")
_LEADING_CONST = re.compile(
    r"(?<![\w>*] )\bconst ((?:\w+::|(?:unsigned|signed|long) )*\w+)(?=[,*&>]| >)"
)


def describes_types(function: Entry) -> bool:
    """With -g1 or -gline-tables-only there are names, but no parameters to build on."""
    root = function.chain()[-1].unit.root
    has_types = (Tag.BASE_TYPE, Tag.POINTER_TYPE, Tag.TYPEDEF, Tag.IMPORTED_UNIT, *CLASSES)
    return any(
        root.unit.layout_at(at).tag in has_types for at in root.unit.children_of(root.offset)
    )


def has_c_linkage(function: Entry) -> bool:
    """For a function without a linkage name: whether it is `main`, or `extern "C"`."""
    parent = function.chain()[-1].parent()
    is_member = parent is not None and parent.tag in CLASSES
    is_external = At.EXTERNAL in function.having(At.EXTERNAL).values
    return is_external and not is_member and "<" not in function.name


def without_template_arguments(name: str) -> str:
    match = _OWN_NAME.match(name)
    return match[0] if match and match[0] else name


def function_name(function: Entry, with_return_type: bool = True) -> str:
    declaration = function.chain()[-1]
    own_name = without_template_arguments(function.name)
    name = _scope(declaration) + _with_template_arguments(function)
    name += _parameter_list(function) + _method_qualifiers(function)
    if with_return_type and own_name != function.name and _shows_return_type(declaration, own_name):
        return f"{_type(_target(declaration) or _target(function))} {name}"
    return name


def _shows_return_type(template: Entry, own_name: str) -> bool:
    parent = template.parent()
    is_constructor = parent is not None and without_template_arguments(parent.name) == own_name
    is_conversion = re.match(r"operator (?!new|delete)\w", own_name)
    return not is_constructor and not is_conversion


def _target(entry: Entry) -> Entry | None:
    return entry.having(At.TYPE).reference(At.TYPE)


def _enclosing(entry: Entry) -> Entry | None:
    parent = entry.chain()[-1].parent()
    while parent and parent.tag in BLOCKS:
        parent = parent.parent()
    return parent


def _scope(entry: Entry) -> str:
    parent = _enclosing(entry)
    if parent is None:
        return ""
    if parent.tag == Tag.NAMESPACE:
        return f"{_scope(parent)}{parent.name or '(anonymous namespace)'}::"
    if parent.tag != Tag.SUBPROGRAM:
        return f"{_named_type(parent)}::"
    if "._omp_fn." in parent.name:
        return _scope(parent)
    if parent.linkage_name and "<" not in parent.name:
        return f"{demangled(parent.linkage_name)}::"
    if not parent.linkage_name and has_c_linkage(parent):
        return f"{parent.name}::"
    return f"{function_name(parent, with_return_type=False)}::"


def _named_type(entry: Entry) -> str:
    if call := _lambda_call(entry):
        return f"{_scope(entry)}{{lambda{_parameter_list(call)}#{_lambda_number(entry)}}}"
    if entry.name:
        return _scope(entry) + _with_template_arguments(entry)
    # In `typedef struct {...} name`, the type takes the name for linkage.
    linkage_name = entry.linkage_name
    if linkage_name and not linkage_name.startswith("<"):
        return demangled(f"_ZTS{linkage_name}").removeprefix("typeinfo name for ")
    return f"{_scope(entry)}{{unnamed type#1}}"


def _lambda_call(entry: Entry) -> Entry | None:
    if entry.tag not in CLASSES or (entry.name and not entry.name.startswith("<lambda")):
        return None
    methods = entry.children(Tag.SUBPROGRAM)
    return next((method for method in methods if method.name.startswith("operator()")), None)


def _lambdas_in(scope: Entry) -> Iterator[Entry]:
    for child in scope.children(*CLASSES, *BLOCKS, Tag.SUBPROGRAM):
        if child.tag in BLOCKS or "._omp_fn." in child.name:
            yield from _lambdas_in(child)
        elif _lambda_call(child):
            yield child


def _lambda_number(closure: Entry) -> int:
    """Lambdas are counted through the function that holds them, in the order of the source."""

    def position(entry: Entry) -> tuple[int, int]:
        return entry.number(At.DECL_LINE) or 0, entry.number(At.DECL_COLUMN) or 0

    scope = _enclosing(closure)
    while scope and "._omp_fn." in scope.name:
        scope = _enclosing(scope)
    others = {position(each) for each in _lambdas_in(scope or closure.unit.root)}
    return 1 + len([other for other in others if other < position(closure)])


def _with_template_arguments(entry: Entry) -> str:
    own_name = without_template_arguments(entry.name)
    written = entry.name[len(own_name) :].strip()
    if not written:
        return _respelled(own_name)
    arguments: list[str | None] = []
    for each in entry.chain():
        arguments = arguments or list(_template_arguments(each))
    texts = _split_arguments(written)
    if len(arguments) != len(texts):  # gcc leaves out parameters that have no name.
        arguments = [None] * len(texts)
    listed = ", ".join(new or _respelled(old) for new, old in zip(arguments, texts, strict=True))
    opening = " <" if own_name.endswith("<") else "<"
    closing = " >" if listed.endswith(">") else ">"
    return own_name + opening + listed + closing


def _split_arguments(written: str) -> list[str]:
    """The arguments in a text such as `<int, pair<int, int> >`."""
    arguments, depth = [""], 0
    for character in written[1:-1]:
        if character in "<(":
            depth += 1
        elif character in ">)":
            depth -= 1
        if character == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += character
    return [argument.strip() for argument in arguments if argument.strip()]


def _respelled(text: str) -> str:
    """From gcc's way to write a type to the demangler's."""
    text = _BASE_TYPE.sub(lambda match: _BASE_TYPES[match[0]], text)
    return _LEADING_CONST.sub(r"\1 const", text)


def _template_arguments(entry: Entry) -> Iterator[str | None]:
    """None for one that only the entry's name spells out."""
    for parameter in entry.children(*_TEMPLATE_PARAMETERS):
        if parameter.tag == Tag.GNU_TEMPLATE_PARAMETER_PACK:
            yield from _template_arguments(parameter)
        elif parameter.tag == Tag.TEMPLATE_TYPE_PARAMETER:
            yield _type(_target(parameter))
        else:
            yield _literal(parameter)


def _literal(parameter: Entry) -> str | None:
    form, value = parameter.values.get(At.CONST_VALUE, (Form.BLOCK, 0))
    if form in (Form.BLOCK, Form.BLOCK1, Form.EXPRLOC):
        return None
    kind = _type(_unqualified(_target(parameter)))
    if kind == "bool":
        return "true" if value else "false"
    return f"{value}{_LITERAL_SUFFIXES[kind]}" if kind in _LITERAL_SUFFIXES else f"({kind}){value}"


def _parameters(function: Entry) -> list[Entry]:
    """From the declaration, as gcc's copies drop and reorder them. Some declarations list none."""
    for entry in reversed(function.chain()):
        found = []
        for child in entry.children(*_PARAMETERS):
            is_pack = child.tag == Tag.GNU_FORMAL_PARAMETER_PACK
            found += child.children(Tag.FORMAL_PARAMETER) if is_pack else [child]
        if found:
            return found
    return []


def _is_implicit(parameter: Entry) -> bool:
    return At.ARTIFICIAL in parameter.having(At.ARTIFICIAL).values


def _parameter_list(function: Entry) -> str:
    types = [
        "..." if each.tag == Tag.UNSPECIFIED_PARAMETERS else _type(_unqualified(_target(each)))
        for each in _parameters(function)
        if not _is_implicit(each)
    ]
    return f"({', '.join(types)})"


def _method_qualifiers(function: Entry) -> str:
    parameters = _parameters(function)
    if not parameters or not _is_implicit(parameters[0]):
        return ""
    this = _unqualified(_target(parameters[0]))
    text = _qualifiers(_target(this))[1] if this else ""
    declaration = function.chain()[-1]
    if At.REFERENCE in declaration.values:
        return f"{text} &"
    return f"{text} &&" if At.RVALUE_REFERENCE in declaration.values else text


def _qualifiers(entry: Entry | None) -> tuple[Entry | None, str]:
    """A type without its typedefs and its outer qualifiers, and those qualifiers."""
    seen = []
    while entry and entry not in seen and (entry.tag in _QUALIFIERS or entry.tag == Tag.TYPEDEF):
        seen.append(entry)
        entry = _target(entry)
    tags = {each.tag for each in seen}
    return entry, "".join(text for tag, text in _QUALIFIERS.items() if tag in tags)


def _unqualified(entry: Entry | None) -> Entry | None:
    return _qualifiers(entry)[0]


def _type(entry: Entry | None, declarator: str = "") -> str:
    """`declarator` is what is already known to be built on the type, such as `* const`."""
    entry, qualifiers = _qualifiers(entry)
    if entry is None:
        return f"void{qualifiers}{declarator}"
    if entry.tag in _POINTERS:
        return _type(_target(entry), _POINTERS[entry.tag] + qualifiers + declarator)
    if entry.tag == Tag.PTR_TO_MEMBER_TYPE:
        owner = _type(entry.reference(At.CONTAINING_TYPE))
        return _type(_target(entry), f" {owner}::*{qualifiers}{declarator}")
    around = f" ({declarator.strip()})" if declarator else ""
    if entry.tag == Tag.SUBROUTINE_TYPE:
        signature = _parameter_list(entry) + _method_qualifiers(entry)
        return _type(_target(entry)) + (around or " ") + signature
    if entry.tag == Tag.ARRAY_TYPE:
        lengths = [_length(each) for each in entry.children(Tag.SUBRANGE_TYPE)]
        element, own = _qualifiers(_target(entry))
        if At.GNU_VECTOR in entry.values:
            return f"{_type(element)} __vector({lengths[0]}){qualifiers}{declarator}"
        dimensions = "".join(f"[{length}]" for length in lengths)
        return f"{_type(element)}{own or qualifiers}{around} {dimensions}"
    name = _respelled(entry.name) if entry.tag == Tag.BASE_TYPE else _named_type(entry)
    return name + qualifiers + declarator


def _length(subrange: Entry) -> str:
    if (count := subrange.number(At.COUNT)) is not None:
        return str(count)
    last = subrange.number(At.UPPER_BOUND)
    return "" if last is None else str(last + 1)
