"""Two hosts: each has its own network, name and process ids, and is reached as by ssh."""

import subprocess

import pytest
from harness import TAU, need

NETWORK = """set -e
mount -t tmpfs none /run
ip link set lo up
ip link add hub type bridge; ip addr add 10.9.0.254/24 dev hub; ip link set hub up
for n in 1 2; do
  ip netns add node$n
  ip link add port$n type veth peer name eth0 netns node$n; ip link set port$n master hub up
  ip -n node$n addr add 10.9.0.$n/24 dev eth0
  ip -n node$n link set eth0 up; ip -n node$n link set lo up
done
printf '127.0.0.1 localhost\\n10.9.0.1 node1\\n10.9.0.2 node2\\n10.9.0.254 login\\n' > hosts
mount --bind hosts /etc/hosts; hostname login
exec "$@"
"""
REMOTE_SHELL = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1; shift
exec ip netns exec $host unshare -uip --fork --mount-proc \\
  env -i HOME="$HOME" PATH=/usr/sbin:/usr/bin:/bin \\
  sh -c "hostname $host; mount -t tmpfs none /dev/shm; HIDE $*"
"""
# A `tau` that fails if it has to reduce another host's raw files itself.
NO_REDUCING_HERE = """import os
from taucmd.finishing import part_files, raw
plain = part_files._reduce_some
def only_our_own(paths, folder):
    assert {raw.host_of(path) for path in paths} == {os.uname().nodename}
    return plain(paths, folder)
part_files._reduce_some = only_our_own
from taucmd.__main__ import main
main()"""


def trial_on_two_hosts(work, launcher, *program, hide="", tau=(TAU,), **options):
    need("unshare", "ip", launcher)
    if subprocess.run(["unshare", "-nmup", "--fork", "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    (work / "remote").write_text(REMOTE_SHELL.replace("HIDE", hide))
    (work / "remote").chmod(0o755)
    if "openmpi" in str(launcher):
        flags = ["--mca", "plm_rsh_agent", work / "remote", "--leave-session-attached"]
        flags += ["--mca", "pml", "ob1", "--mca", "btl", "tcp,self", "--bind-to", "none"]
        flags += ["-x", "USERS_OWN=1", "-H", "node1,node2"]
    else:
        flags = ["-launcher", "rsh", "-launcher-exec", work / "remote", "-hosts", "node1,node2"]
        flags += ["-genv", "UCX_TLS", "tcp,self"]
    trial = [*tau, "trial", "create", launcher, *flags, "-n", "2", *program]
    work.last = work.run(
        "timeout", "120", "unshare", "-nmu", "sh", "-c", NETWORK, "sh", *trial, **options
    )
    return work.show()
