"""usage: sandbox.py UNIT DATA [EXEC_PATH] -- COMMAND...

Runs a command under the restrictions of a systemd unit, as systemd sets them up, with no systemd
running. Start it as root in a mount namespace of its own. DATA becomes the unit's first writable
folder, and EXEC_PATH is added to its ExecPaths.
"""
import ctypes
import errno
import mmap
import os
import pwd
import socket
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import seccomp

CLONE_NEWUSER = 0x10000000
PR_SET_DUMPABLE = 4
libc = ctypes.CDLL(None)


def mount(*arguments):
    subprocess.run(["mount", "--no-canonicalize", *arguments], check=True, close_fds=False)


def read_unit(path):
    unit = defaultdict(list)
    for line in Path(path).read_text().splitlines():
        key, _, value = line.partition("=")
        unit[key] += value.split()
    return unit


def read_groups():
    groups = defaultdict(list)
    listing = subprocess.run(["systemd-analyze", "syscall-filter"], capture_output=True, text=True)
    for line in listing.stdout.splitlines():
        if line.startswith(("@", "#")):
            members = groups[line.strip()]
        elif line.strip() and not line.strip().startswith("#"):
            members.append(line.strip())
    return groups


def allowed_calls(words):
    groups = read_groups()

    def expand(names):
        return {call for name in names
                for call in (expand(groups[name]) if name.startswith("@") else [name])}
    tilde = words.index("~")
    return expand(words[:tilde]) - expand(words[tilde + 1:])


def restrict_files(unit, data, exec_paths):
    assert unit["ProtectSystem"] == ["strict"] and unit["NoExecPaths"] == ["/"]
    mount("--bind", data, unit["ReadWritePaths"][0].lstrip("-"))
    kept = {path: os.open(path, os.O_PATH) for path in exec_paths}
    mount("-t", "tmpfs", "-o", "noexec", "none", "/tmp")
    for path, descriptor in kept.items():
        os.set_inheritable(descriptor, True)
        os.makedirs(path, exist_ok=True)
        mount("--bind", f"/proc/self/fd/{descriptor}", path)
        os.close(descriptor)
    for path in unit["ExecPaths"]:
        mount("--bind", os.path.realpath(path), os.path.realpath(path))
    mount("-o", "remount,bind,ro,noexec", "/")


def become(name):
    user = pwd.getpwnam(name)
    os.setgroups([])
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
    assert libc.prctl(PR_SET_DUMPABLE, 1) == 0 and libc.unshare(CLONE_NEWUSER) == 0
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user.pw_uid} {user.pw_uid} 1")
    Path("/proc/self/gid_map").write_text(f"{user.pw_gid} {user.pw_gid} 1")


def restrict_calls(unit, calls):
    def bits(index, mask):
        return seccomp.Arg(index, seccomp.MASKED_EQ, mask, mask)
    memory = seccomp.SyscallFilter(seccomp.ALLOW)
    memory.add_rule(seccomp.ERRNO(errno.EPERM), "mmap", bits(2, mmap.PROT_EXEC | mmap.PROT_WRITE))
    memory.add_rule(seccomp.ERRNO(errno.EPERM), "mprotect", bits(2, mmap.PROT_EXEC))
    families = seccomp.SyscallFilter(seccomp.ALLOW)
    allowed = {getattr(socket, name) for name in unit["RestrictAddressFamilies"]}
    for family in set(range(64)) - allowed:
        families.add_rule(seccomp.ERRNO(errno.EAFNOSUPPORT), "socket",
                          seccomp.Arg(0, seccomp.EQ, family))
    listed = seccomp.SyscallFilter(seccomp.KILL_PROCESS)
    for name in calls:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            listed.add_rule(seccomp.ALLOW, name)
    for each in memory, families, listed:
        each.load()


def main():
    split = sys.argv.index("--")
    (path, data, *exec_paths), command = sys.argv[1:split], sys.argv[split + 1:]
    unit = read_unit(path)
    calls = allowed_calls(unit["SystemCallFilter"])
    restrict_files(unit, data, exec_paths)
    become(unit["User"][0])
    restrict_calls(unit, calls)
    os.execv(command[0], command)


main()
