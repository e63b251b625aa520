"""The system calls that a worker may make. Anything else fails with EPERM."""

import errno
import fcntl
import os
import termios
from typing import Any

_ALLOWED = """
    read write readv writev pread64 pwrite64 close close_range lseek dup dup2 dup3 fsync fdatasync
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents getdents64 getcwd chdir fchdir umask flock ftruncate
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    mmap munmap mremap mprotect madvise brk mbind get_mempolicy membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack
    alarm setitimer getitimer pause restart_syscall
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    poll ppoll select pselect6 nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday
    time times getrusage getrlimit sysinfo uname getrandom
    getpid gettid getppid getuid geteuid getgid getegid getgroups exit exit_group
""".split()  # noqa: SIM905
_CLONE_THREAD = 0x10000
# Others, such as F_SETOWN, would let the kernel signal another process on the worker's behalf.
_FCNTL = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC)
_IOCTL = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)


def build_filter() -> Any:
    """No sockets, no signals, no new processes, no changes to files' modes or to limits."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in _ALLOWED:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # some are x86 only
            rules.add_rule(seccomp.ALLOW, name)
    for name, commands in (("fcntl", _FCNTL), ("ioctl", _IOCTL)):
        for command in commands:
            rules.add_rule(seccomp.ALLOW, name, seccomp.Arg(1, seccomp.EQ, command))
    # Early Landlock lets a file be truncated by opening it for reading, or for neither.
    for name, flags in (("open", 1), ("openat", 2)):
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            for mask, value in (
                (os.O_TRUNC, 0),
                (os.O_ACCMODE, os.O_WRONLY),
                (os.O_ACCMODE, os.O_RDWR),
            ):
                rules.add_rule(
                    seccomp.ALLOW, name, seccomp.Arg(flags, seccomp.MASKED_EQ, mask, value)
                )
    threads_only = seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)
    rules.add_rule(seccomp.ALLOW, "clone", threads_only)
    # Its flags cannot be inspected. ENOSYS makes libc fall back to clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    read_own = (seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    rules.add_rule(seccomp.ALLOW, "prlimit64", *read_own)
    return rules
