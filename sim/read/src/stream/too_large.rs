//! The errors for a stream file past a limit.

use forebay_model::process::{self, Place};

use crate::error::Error;
use crate::limits;

pub(super) fn too_deep(place: &Place) -> Error {
    Error::at(
        place,
        format!(
            "subprocesses nest over the limit of {} levels",
            limits::SUBPROCESS_DEPTH
        ),
    )
}

pub(super) fn too_many_nodes(place: &Place) -> Error {
    let most = process::limits::NODES;
    Error::at(
        place,
        format!("the process is over the limit of {most} nodes"),
    )
}

pub(super) fn too_many_links(place: &Place) -> Error {
    let message = format!(
        "the process is over the limit of {} inputs, outputs and waits",
        limits::STREAM_LINKS
    );
    Error::at(place, message)
}
