//! Unix sockets, which some runtimes use in place of pipes.

use rustix::net::sockopt::{Timeout, socket_timeout};
use rustix::net::{
    AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink, recv, send, socket_with,
};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::files::End;

// From sock_diag(7) and <linux/unix_diag.h>.
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const UDIAG_SHOW_PEER: u32 = 4;
const UNIX_DIAG_PEER: u16 = 2;
const REQUEST_BYTES: u32 = 40;
/// The header and a `unix_diag_msg` come before the first attribute.
const ATTRIBUTE: usize = 32;

/// The inode of the socket that a Unix socket is connected to.
pub(super) fn peer(end: &End) -> Option<u64> {
    let request = [
        &REQUEST_BYTES.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &[0; 8],
        &[libc::AF_UNIX as u8, 0, 0, 0],
        // In any state, with this inode, and with no cookie to match.
        &[0xff; 4],
        &u32::try_from(end.identity.1).ok()?.to_ne_bytes(),
        &UDIAG_SHOW_PEER.to_ne_bytes(),
        &[0xff; 8],
    ];
    let kernel = socket_with(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        SocketFlags::CLOEXEC,
        Some(netlink::SOCK_DIAG),
    )
    .ok()?;
    send(&kernel, &request.concat(), SendFlags::empty()).ok()?;
    let mut reply = [0; 256];
    recv(&kernel, &mut reply, RecvFlags::DONTWAIT).ok()?;
    let has_peer = reply[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes()
        && reply[ATTRIBUTE + 2..][..2] == UNIX_DIAG_PEER.to_ne_bytes();
    let inode = u32::from_ne_bytes(*reply[ATTRIBUTE + 4..].first_chunk()?);
    has_peer.then_some(inode.into())
}

/// Whether a call on it could give up by itself, which its arguments do not show.
pub(super) fn may_time_out(end: &End, writes: bool) -> bool {
    let limit = || {
        let process = pidfd_open(
            Pid::from_raw(end.process.cast_signed())?,
            PidfdFlags::empty(),
        )
        .ok()?;
        let socket = pidfd_getfd(process, end.descriptor, PidfdGetfdFlags::empty()).ok()?;
        socket_timeout(socket, if writes { Timeout::Send } else { Timeout::Recv }).ok()
    };
    limit() != Some(None)
}
