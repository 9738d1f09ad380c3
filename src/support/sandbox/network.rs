//! Keeps a sandbox from every network.

use std::io;
use std::os::fd::AsRawFd;

use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, send, socket};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

/// In a new namespace it is down, and a server could not listen on 127.0.0.1.
pub fn raise_loopback() -> io::Result<()> {
    const LOOPBACK: u32 = 1;
    let up = libc::IFF_UP as u32;
    // A `nlmsghdr` and an `ifinfomsg`, as rtnetlink(7) has them.
    let kind = [libc::RTM_NEWLINK, libc::NLM_F_REQUEST as u16].map(u16::to_ne_bytes).concat();
    let rest = [0, 0, 0, LOOPBACK, up, up].map(u32::to_ne_bytes).concat();
    let request = [&32u32.to_ne_bytes()[..], &kind, &rest].concat();
    let kernel = socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkRoute)?;
    send(kernel.as_raw_fd(), &request, MsgFlags::empty())?;
    Ok(())
}

/// For a process that must stay in this machine's network.
pub fn forbid_sockets() -> Result<(), seccompiler::Error> {
    let calls = [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call, Vec::new())).into();
    let (refuse, architecture) = (SeccompAction::Errno(libc::EAFNOSUPPORT as u32), std::env::consts::ARCH.try_into()?);
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, refuse, architecture)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
