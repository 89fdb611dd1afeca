//! Proves that a pipeline of bounded queues cannot hang, or shows the hang and its fix.
//!
//! [`assert_safe`] makes a verdict a test. It takes a process from a [`Draft`], from a stream file
//! or a YAML file ([`read::process`]), or from text:
//!
//! ```
//! let yaml = "
//!     system: {bufferlen: 50, queuelimit: 1000}
//!     nodes:
//!       load: {out: [left, right]}
//!       pair: {in: [left, right], read: zip}";
//! forebay_sim::assert_safe(&forebay_sim::read::from_yaml(yaml)?.process);
//! # Ok::<(), forebay_sim::read::Error>(())
//! ```
//!
//! [`probe`] gets the process from runs of a real program.
//!
//! [`check`] gives the verdict itself and, for a hang, who waits for whom:
//!
//! ```
//! use forebay_sim::{Draft, Node, Verdict, check, process::Read};
//!
//! let process = Draft::new("join")
//!     .system(50, 1_000)
//!     .node(Node::new("load").outputs(["left", "right"]))
//!     .node(Node::new("join").inputs(["left", "right"]).read(Read::Join));
//! let finding = check(&process.build()?);
//! assert_eq!((finding.verdict, finding.hangs_from), (Verdict::MayHang, Some(1_001)));
//! # Ok::<(), forebay_sim::process::Invalid>(())
//! ```
//!
//! A Go or Rust service has channels, permits and scripts. This one hands out every job before it
//! reads a result, so it hangs once both channels and all hands are full:
//!
//! ```
//! use forebay_sim::process::{Capacity, Like, Step};
//! use forebay_sim::{Draft, Node, check};
//!
//! let send = Step::Send { queue: "jobs".into(), rows: 1 };
//! let main = Node::new("main").script([
//!     Step::Each { queue: "input".into(), rows: 1, body: vec![send] },
//!     Step::CloseOutput("jobs".into()),
//!     Step::Drain("results".into()),
//! ]);
//! let service = Draft::new("pool")
//!     .like(Like::Go)
//!     .channel("jobs", Capacity::Items(10))
//!     .channel("results", Capacity::Items(10))
//!     .node(Node::new("load").outputs(["input"]))
//!     .node(main)
//!     .node(Node::new("worker").inputs(["jobs"]).outputs(["results"]).threads(4));
//! assert_eq!(check(&service.build()?).hangs_from, Some(25));
//! # Ok::<(), forebay_sim::process::Invalid>(())
//! ```
#![forbid(unsafe_code)]

pub mod probe;

#[doc(inline)]
pub use forebay_engine::{
    Basis, Budget, Finding, Spent, Verdict, Withheld, assert_safe, check, check_with, replay,
    replay_with,
};
#[doc(inline)]
pub use forebay_model::{
    Activity, Blocked, Cause, Caution, Draft, Effect, Frame, Hang, Node, Panic, Passage, Process,
    Replay, Wait, Witness, WitnessError, frames,
};
#[doc(inline)]
pub use forebay_read::export;

/// One validated process, and the draft that it is built from.
pub mod process {
    #[doc(inline)]
    pub use forebay_model::process::{
        Arm, Capacity, Channel, Comparison, Doubt, DoubtKind, Draft, Event, Hold, Invalid, Keep,
        Launch, Like, Node, Passes, Permits, Place, Process, Queue, QueueCopy, QueueSettings, Read,
        Reading, Rows, Shared, Step, Variable, Wiring, Write, limits,
    };
}

/// From stream files, YAML and saved witnesses to a process.
pub mod read {
    #[doc(inline)]
    pub use forebay_read::{
        Alternative, Assumption, Counting, Error, Format, Level, Loaded, Origin, Remark, Setting,
        Settings, Size, SizeBasis, export, find_processes, from_texts, from_yaml, load, load_with,
        process, schema, witness,
    };
}

/// From a hang to what removes it.
///
/// ```
/// use forebay_sim::{Budget, Draft, Node, fix, process::Read};
///
/// let process = Draft::new("lookup")
///     .system(50, 1_000)
///     .node(Node::new("load").outputs(["loans", "rates"]).rows(2_345))
///     .node(Node::new("join").inputs(["loans", "rates"]).read(Read::Join))
///     .build()?;
/// let fix = fix::search(&process, Budget::default());
/// assert_eq!(fix.limit.rows(), Some(2_345));
/// assert!(matches!(fix.need, fix::Limit::Outgrown { .. }));
/// # Ok::<(), forebay_sim::process::Invalid>(())
/// ```
pub mod fix {
    #[doc(inline)]
    pub use forebay_engine::fix::{
        Change, Fix, Lasts, Limit, Remedy, Rewrite, RewriteKind, SafeLimit, search,
    };
}
