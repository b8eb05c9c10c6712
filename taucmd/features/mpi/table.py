"""What each MPI wrapper counts besides time: C that calls runtime/mpi/messages.h.

Arguments are a0, a1, ... in the order of the MPI standard, and `t` is the thread. An argument that
MPI ignores, such as the send type beside MPI_IN_PLACE, is never read.
"""

import re
from dataclasses import dataclass, replace

from taucmd.toolchain.c_header import Function


@dataclass(frozen=True)
class Rule:
    on_success: str = ""
    before: str = ""
    after: str = ""
    event: str = ""  # of a collective: what its size is counted as
    size: str = "0"  # in bytes
    root: str = "-1"

    def __bool__(self) -> bool:
        return bool(self.on_success or self.before or self.after)


def _own_status(status: str) -> str:
    return f"MPI_Status status; if ({status} == MPI_STATUS_IGNORE) {status} = &status;"


def _receive(comm: str, status: str, also: str = "") -> Rule:
    return Rule(f"{also} tau_mpi_received(t, {comm}, {status});", _own_status(status))


def _send(comm: str, request: str = "NULL") -> str:
    return f"tau_mpi_sent(t, {comm}, a3, a4, tau_mpi_bytes(a1, a2), {request});"


def _completion(
    count: str, requests: str, statuses: str, done: str, indices: str = "NULL", many: bool = False
) -> Rule:
    ignore = "MPI_STATUSES_IGNORE" if many else "MPI_STATUS_IGNORE"
    return Rule(
        f"if ({done}) tau_mpi_completed(t, &claims, {done}, {indices}, {statuses});",
        f"struct tau_claims claims; {statuses} = "
        f"tau_mpi_claim(&claims, {count}, {requests}, {statuses}, {statuses} == {ignore});",
        f"if (result != MPI_SUCCESS || !claims.put_off) tau_mpi_unclaim(&claims, {requests});",
    )


def _unless_null(rank: str, statement: str) -> str:
    return statement if rank == "-1" else f"if ({rank} != MPI_PROC_NULL) {statement}"


def _moved(what: str, size: str, root: str = "-1") -> Rule:
    """For a one-sided call, `root` is its target."""
    event = f'"Message size for {what}"'
    count = _unless_null(root, f"tau_mpi_moved(t, {event}, {size});")
    return Rule(count, event=event, size=size, root=root)


def _persistent(collective: Rule, request: str) -> Rule:
    """Its size is worked out now, while the arguments are at hand, and counted at each start."""
    prepare = f"tau_mpi_prepared_collective(*{request}, {collective.event}, {collective.size});"
    return Rule(_unless_null(collective.root, prepare))


def _bytes(count: str, datatype: str) -> str:
    return f"tau_mpi_bytes({count}, {datatype})"


def _share(which: str, comm: str, counts: str, datatype: str) -> str:
    return f"tau_mpi_{which}_bytes({comm}, TAU_BLOCKS({counts}, {datatype}))"


def _typed_share(which: str, comm: str, counts: str, datatypes: str) -> str:
    return f"tau_mpi_{which}_bytes({comm}, TAU_TYPED_BLOCKS({counts}, {datatypes}))"


def _rooted(buffer: str, root: str, in_place: str, otherwise: str) -> str:
    """A rank's own block in a gather or scatter. An intercommunicator's root has none."""
    return f"{root} == MPI_ROOT ? 0 : {buffer} == MPI_IN_PLACE ? {in_place} : {otherwise}"


_TAKE_MESSAGE = "struct tau_ranks *ranks = a3 ? tau_mpi_take_message(*a3) : NULL;"
_SOME = "*a2 == MPI_UNDEFINED ? 0 : *a2"

_COLLECTIVES = {
    "Bcast": _moved("broadcast", _bytes("a1", "a2"), "a3"),
    "Reduce": _moved("reduce", _bytes("a2", "a3"), "a5"),
    "Allreduce": _moved("all-reduce", _bytes("a2", "a3")),
    "Scan": _moved("scan", _bytes("a2", "a3")),
    "Exscan": _moved("scan", _bytes("a2", "a3")),
    "Reduce_scatter": _moved("reduce-scatter", _share("own", "a5", "a2", "a3")),
    "Reduce_scatter_block": _moved("reduce-scatter", _bytes("a2", "a3")),
    "Allgather": _moved("all-gather", _bytes("a4", "a5")),
    "Allgatherv": _moved(
        "all-gather",
        f"a0 == MPI_IN_PLACE ? {_share('own', 'a7', 'a4', 'a6')} : {_bytes('a1', 'a2')}",
    ),
    "Alltoall": _moved("all-to-all", _bytes("a4", "a5")),
    "Alltoallv": _moved("all-to-all", _share("total", "a8", "a5", "a7")),
    "Alltoallw": _moved("all-to-all", _typed_share("total", "a8", "a5", "a7")),
    "Gather": _moved("gather", _rooted("a0", "a6", _bytes("a4", "a5"), _bytes("a1", "a2")), "a6"),
    "Gatherv": _moved(
        "gather", _rooted("a0", "a7", _share("own", "a8", "a4", "a6"), _bytes("a1", "a2")), "a7"
    ),
    "Scatter": _moved("scatter", _rooted("a3", "a6", _bytes("a1", "a2"), _bytes("a4", "a5")), "a6"),
    "Scatterv": _moved(
        "scatter", _rooted("a4", "a7", _share("own", "a8", "a1", "a3"), _bytes("a5", "a6")), "a7"
    ),
}

_NEIGHBOR_COLLECTIVES = {
    "Neighbor_allgather": _moved("neighbor all-gather", _bytes("a1", "a2")),
    "Neighbor_allgatherv": _moved("neighbor all-gather", _bytes("a1", "a2")),
    "Neighbor_alltoall": _moved("neighbor all-to-all", _bytes("a4", "a5")),
    "Neighbor_alltoallv": _moved("neighbor all-to-all", _share("neighbor", "a8", "a5", "a7")),
    "Neighbor_alltoallw": _moved("neighbor all-to-all", _typed_share("neighbor", "a8", "a5", "a7")),
}

# Each also has a nonblocking form, named with an I, and a persistent one that ends in _init.
_ALL_COLLECTIVES = _COLLECTIVES | _NEIGHBOR_COLLECTIVES

_SENDS = ("Send", "Bsend", "Ssend", "Rsend")

_RULES = {
    "Init": Rule("tau_mpi_started();", "tau_mpi_starting();"),
    "Init_thread": Rule("tau_mpi_started();", "tau_mpi_starting();"),
    "Finalize": Rule(before="tau_mpi_finalizing(t);"),
    "Session_init": Rule("tau_mpi_session_started(*a2);", "tau_mpi_starting();"),
    "Session_finalize": Rule(before="if (a0) tau_mpi_session_finalizing(t, *a0);"),
    "File_open": Rule("tau_mpi_opened(*a4, a1);"),
    "Pcontrol": Rule(before="tau_control_parts(a0);"),
    "Abort": Rule(before="tau_mpi_aborting(a1);"),
    **{send: Rule(_send("a5")) for send in _SENDS},
    **{"I" + send.lower(): Rule(_send("a5", "a6")) for send in _SENDS},
    **{
        f"{send}_init": Rule(f"tau_mpi_prepared_send(*a6, a5, a3, a4, {_bytes('a1', 'a2')});")
        for send in _SENDS
    },
    "Psend_init": Rule(f"tau_mpi_prepared_send(*a8, a6, a4, a5, {_bytes('a1 * a2', 'a3')});"),
    "Precv_init": Rule(f"tau_mpi_prepared_partitions(*a8, a6, a4, a5, {_bytes('a1 * a2', 'a3')});"),
    "Recv": _receive("a5", "a6"),
    "Irecv": Rule("if (a3 != MPI_PROC_NULL) tau_mpi_posted(t, *a6, a5, false);"),
    "Recv_init": Rule("if (a3 != MPI_PROC_NULL) tau_mpi_posted(t, *a6, a5, true);"),
    "Sendrecv": _receive("a10", "a11", also=_send("a10")),
    "Sendrecv_replace": _receive("a7", "a8", also=_send("a7")),
    # MPICH leaves the status of these two unset, so only their sends are counted.
    "Isendrecv": Rule(_send("a10", "a11") + " tau_mpi_receive_is_unknown(a8);"),
    "Isendrecv_replace": Rule(_send("a7", "a8") + " tau_mpi_receive_is_unknown(a5);"),
    "Mprobe": Rule("tau_mpi_probed(*a3, a2);"),
    "Improbe": Rule("if (*a3) tau_mpi_probed(*a4, a2);"),
    "Mrecv": Rule("tau_mpi_received_message(t, ranks, a4);", _TAKE_MESSAGE + _own_status("a4")),
    "Imrecv": Rule("tau_mpi_posted_message(t, *a4, ranks);", _TAKE_MESSAGE),
    "Start": Rule("tau_mpi_start(t, 1, a0);"),
    "Startall": Rule("tau_mpi_start(t, a0, a1);"),
    "Request_free": Rule(before="if (a0) tau_mpi_forget(*a0);"),
    "Wait": _completion("1", "a0", "a1", "1"),
    "Test": _completion("1", "a0", "a2", "*a1 != 0"),
    "Waitany": _completion("a0", "a1", "a3", "1", "a2"),
    "Testany": _completion("a0", "a1", "a4", "*a3 != 0", "a2"),
    "Waitall": _completion("a0", "a1", "a2", "a0", many=True),
    "Testall": _completion("a0", "a1", "a3", "*a2 ? a0 : 0", many=True),
    "Waitsome": _completion("a0", "a1", "a4", _SOME, "a3", many=True),
    "Testsome": _completion("a0", "a1", "a4", _SOME, "a3", many=True),
    **_ALL_COLLECTIVES,
    **{"I" + name.lower(): rule for name, rule in _ALL_COLLECTIVES.items()},
    **{
        name: _moved(verb, _bytes("a1", "a2"), "a3")
        for verb in ("put", "get", "accumulate")
        for name in (verb.capitalize(), "R" + verb)
    },
    "Get_accumulate": _moved("get-accumulate", _bytes("a8", "a9"), "a6"),
    "Rget_accumulate": _moved("get-accumulate", _bytes("a8", "a9"), "a6"),
    "Fetch_and_op": _moved("fetch-and-op", _bytes("1", "a2"), "a3"),
    "Compare_and_swap": _moved("compare-and-swap", _bytes("1", "a3"), "a4"),
}


_NEVER_WAITS = re.compile(
    r"MPI_(Test(any|all|some)?|Im?probe|Request_get_status|Win_test|Parrived|Wtime|Comm_rank|Comm_size)"
)
_TRACED_COLLECTIVES = {*_COLLECTIVES, "Barrier"}
# These take a communicator's address without making one that can be used at once.
_MAKES_NONE = re.compile(r"Comm_(free|disconnect|idup|get_parent|spawn|accept|connect|join)")


def _for_the_trace(function: Function, name: str, counting: Rule) -> str:
    def argument(declared: str) -> str | None:
        matches = (re.fullmatch(rf"{declared} (a\d+)", each) for each in function.parameters)
        return next((match[1] for match in matches if match), None)

    if name in _TRACED_COLLECTIVES:
        # With nothing to move, only a barrier must wait for all.
        moves = f"{counting.size} > 0" if name in ("Allreduce", "Allgather", "Alltoall") else "0"
        arguments = f"{counting.root}, {counting.size}, {1 if name == 'Barrier' else moves}"
        return f"tau_mpi_collective(t, {argument('MPI_Comm')}, {arguments});"
    made = None if _MAKES_NONE.match(name) else argument(r"MPI_Comm \*")
    return f"tau_mpi_created(*{made});" if made else ""


def _file_access(name: str) -> Rule:
    match = re.fullmatch(r"File_(i?)(read|write)(_at)?(_all|_shared|_ordered)?(_begin)?", name)
    if not match:
        return Rule()
    count, datatype, last = (f"a{index + bool(match[3])}" for index in (2, 3, 4))
    status = last if match[2] == "read" and not (match[1] or match[5]) else None
    moved = f"TAU_{match[2].upper()}, {_bytes(count, datatype)}, {status or 'NULL'}"
    return Rule(f"tau_mpi_file_moved(t, a0, {moved});", _own_status(status) if status else "")


def begin(function: Function) -> str:
    """Which function of runtime/core/library.h starts its timer."""
    return "tau_brief_begin" if _NEVER_WAITS.fullmatch(function.name) else "tau_library_begin"


def rule(function: Function) -> Rule:
    """MPI 4's large-count functions, which end in _c, take their arguments in the same order."""
    name = function.name.removeprefix("MPI_").removesuffix("_c")
    if name.endswith("_init") and (collective := _ALL_COLLECTIVES.get(name.removesuffix("_init"))):
        return _persistent(collective, request=function.arguments[-1])
    counting = _RULES.get(name) or _file_access(name)
    if traced := _for_the_trace(function, name, counting):
        return replace(
            counting, on_success=f"{counting.on_success}\n  if (tau_mpi_traces) {traced}"
        )
    return counting
