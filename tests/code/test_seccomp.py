"""Runs the filter in a small interpreter, which also covers the machine that this is not."""

import errno
import struct

import pytest

from adjudge.sandbox.inside.seccomp import OWN_PID, build_filter

ALLOW, KILL, EPERM = 0x7FFF0000, 0x80000000, 0x50000 | errno.EPERM
# From the kernel's headers.
MACHINES = {
    "x86_64": (0xC000003E, {"read": 0, "socket": 41, "clone": 56, "execve": 59, "kill": 62}),
    "aarch64": (0xC00000B7, {"read": 63, "socket": 198, "clone": 220, "execve": 221, "kill": 129}),
}


def verdict(machine, architecture, number, *arguments):
    code = list(struct.iter_unpack("<HBBI", build_filter(machine)))
    call = struct.pack("<IIQ6Q", number, architecture, 0, *[*arguments, *[0] * 6][:6])
    at = value = 0
    while True:
        operation, if_true, if_false, operand = code[at]
        at += 1
        if operation == 0x06:
            return operand
        if operation == 0x20:
            value = int.from_bytes(call[operand : operand + 4], "little")
        elif operation == 0x54:
            value &= operand
        else:
            holds = {0x15: value == operand, 0x25: value > operand, 0x35: value >= operand}
            at += if_true if holds[operation] else if_false


@pytest.mark.parametrize("machine", MACHINES)
def test_the_filter_decides_alike_on_each_machine(machine):
    architecture, numbers = MACHINES[machine]
    for name, arguments, expected in [
        ("read", [], ALLOW),
        ("socket", [2, 1], EPERM),
        ("execve", [], EPERM),
        ("clone", [0x3D0F00], ALLOW),  # A thread
        ("clone", [0x1200011], EPERM),  # A fork
        ("kill", [OWN_PID, 15], ALLOW),
        ("kill", [OWN_PID, 9], EPERM),
        ("kill", [1234, 15], EPERM),
    ]:
        assert verdict(machine, architecture, numbers[name], *arguments) == expected, name
    io_uring_setup, x32_read, i386 = 425, 0x40000000, 0x40000003
    assert verdict(machine, architecture, io_uring_setup) == EPERM
    assert verdict(machine, architecture, x32_read) == EPERM
    assert verdict(machine, i386, numbers["read"]) == KILL
