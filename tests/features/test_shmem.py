from harness import need


def test_openshmem(work):
    need("oshrun")
    work.build("oshcc", "shmem_ring.c")
    work.ask("application", "edit", "--shmem")
    shown = work.trial("oshrun", "-np", "2", "./app", env={"OMPI_MCA_memory": "^patcher"})
    assert work.last.stdout == "token 7\n" * 2
    assert shown["ranks"] == 2
    assert shown.paths()["main > shmem_long_put"]["calls"] == 20
    pairs = [(p["sender"], p["receiver"], p["messages"], p["bytes"]) for p in shown["matrix"]]
    assert pairs == [(0, 1, 11, 8008), (1, 0, 11, 8008)]
